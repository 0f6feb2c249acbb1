# Registers: aifoundry-org/et-platform, etsoc-hal/include/hwinc/pcie_esr.h and pcie_apb_subsys.h.
description: The ET-SoC-1's PCIe shire, with the endpoint and its DMA engine

ports:
  in: Accesses from the mesh
  out: The host's and the DMA engine's accesses to the chip
  config: The host's accesses to configuration space
  from_host: The host's accesses to the BARs
  to_host: DMA to host memory, and interrupts
  dma_irq: 0 to 3 for the channels to the host, 4 to 7 for those to the device

instances:
  bus:
    type: bus
    map:
      - {base: 0x7E_8000_0000, size: 0x38_0000, to: endpoint.controller}
      - {base: 0x7E_8038_0000, size: 4KiB, to: dma.bus}
      - {base: 0x7F_8000_1000, size: 4KiB, to: endpoint.side}
      - {base: 0x4031_C000, size: 16KiB, to: bridge.bus, agents: &service [service_processor]}
      - {base: 0x5820_0000, size: 4KiB, to: shire.bus, agents: *service}
      - {base: 0x5820_1000, size: 4KiB, to: pll.bus, agents: *service}
      - {base: 0x5840_0000, size: 1MiB, to: endpoint.link, agents: *service}
      - {base: 0x5850_0000, size: 256KiB, to: phy.bus, agents: *service}

  endpoint: {type: pcie-endpoint}
  dma:
    type: pcie-dma
    element_time: 1us     # an estimate: one round trip of the link

  pll: {type: pll.yaml}
  shire:
    type: register-block
    registers:
      control: 0x0
      reset: 0x4
      status: {offset: 0x8, value: 0x20}    # the host has released its reset
  phy:
    type: register-block
    registers:
      firmware_version: {offset: 0x8160, value: 0, count: 2}
  bridge:                                   # the address filters of its port to the mesh; they filter nothing
    type: register-block
    width: 8
    registers:
      filters: {offset: 0x0, count: 512}

connections:
  - in -> bus.in
  - config -> endpoint.controller
  - from_host -> endpoint.from_host
  - endpoint.to_host -> to_host
  - endpoint.to_chip -> out
  - dma.chip -> out
  - dma.host -> endpoint.from_chip
  - for: n in 8
    do: dma.irq[n] -> dma_irq[n]
