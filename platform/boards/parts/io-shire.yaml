# Addresses and interrupt numbers: aifoundry-org/et-platform, etsoc-hal/include/hwinc (hal_device.h,
# pu_plic_intr_device.h, spio_plic_intr_device.h). Who reaches which mailbox: sw-sysemu/memory/mailbox_region.h.
description: The ET-SoC-1's IO shire, with the service processor and the peripherals that minions and the host share

parameters:
  straps: {}      # registers that tell our firmware the board's shape

ports:
  in: Accesses from the mesh
  out: The service processor's accesses to the mesh
  service_view: Takes accesses as if the service processor made them
  dma_irq: From the PCIe DMA engine's channels
  supervisor_irq: The minions' supervisor external interrupt
  machine_irq: The minions' machine external interrupt
  timer_irq: The minions' machine timer interrupt

instances:
  service: {type: et-service-processor}
  service_bus:
    type: bus
    default: out
    map:
      - {base: 0x1000_0000, size: 0x3000_0000, to: bus.in, offset: 0x1000_0000}
      - {base: 0x4000_0000, size: 128KiB, to: rom.bus}
      - {base: 0x4040_0000, size: 1MiB, to: sram.bus}
      - {base: 0x5000_0000, size: 32MiB, to: service_plic.bus}
      - {base: 0x5202_0000, size: 0x2000, to: housekeeping.in, offset: 0x5202_0000}
      - {base: 0x5202_2000, size: 4KiB, to: "service_uart[0].bus"}
      - {base: 0x5202_3000, size: 0xC000, to: housekeeping.in, offset: 0x5202_3000}
      - {base: 0x5202_F000, size: 4KiB, to: straps.bus}
      - {base: 0x5210_0000, size: 4KiB, to: service_timer.bus}
      - {base: 0x5400_0000, size: 0x5_0000, to: housekeeping.in, offset: 0x5400_0000}
      - {base: 0x5405_2000, size: 4KiB, to: "service_uart[1].bus"}
      - {base: 0x5405_3000, size: 0x5000, to: housekeeping.in, offset: 0x5405_3000}

  rom: {type: memory, size: 128KiB, read_only: true}
  sram: {type: memory, size: 1MiB}
  service_plic: {type: plic, sources: 156, contexts: 2}
  service_uart[n]: {for: n in 2, type: uart, stride: 4, designware: true}
  straps: {type: register-block, registers: $straps}
  service_timer: &timer
    type: machine-timer
    frequency: 10MHz      # PLL 0 over 100: ServiceProcessorBL2/driver/timer.c
    mtime_offset: 0
    mtimecmp_offset: 8
    software_interrupts: false
  housekeeping: {type: housekeeping.yaml}

  bus:
    type: bus
    map:
      - {base: 0x1000_0000, size: 32MiB, to: plic.bus}
      - {base: 0x1200_2000, size: 4KiB, to: "uart[0].bus"}
      - {base: 0x1200_5000, size: 4KiB, to: timers.bus}
      - {base: 0x1200_7000, size: 4KiB, to: "uart[1].bus"}
      - {base: 0x2000_0000, size: 8KiB, to: doorbells.master, agents: &minions [hart, service_processor, other]}
      - {base: 0x2000_2000, size: 8KiB, to: doorbells.clear_master, agents: &service [service_processor, other]}
      - {base: 0x2000_6000, size: 4KiB, to: master_service_mailbox.bus, agents: *minions}
      - {base: 0x2000_7000, size: 4KiB, to: host_master_mailbox.bus}
      - {base: 0x2000_8000, size: 224KiB, to: shared_sram.bus}
      - {base: 0x3000_3000, size: 4KiB, to: host_service_mailbox.bus, agents: &host [host, dma, service_processor, other]}
      - {base: 0x3000_8000, size: 8KiB, to: doorbells.host, agents: *host}
      - {base: 0x3000_A000, size: 8KiB, to: doorbells.clear_host, agents: *service}
      - {base: 0x1_FF80_0000, size: 4KiB, to: minion_timer.bus}

  plic: {type: plic, sources: 42, contexts: 66}     # the vendor's loader writes to context 65, which drives nothing
  uart[n]: {for: n in 2, type: uart, stride: 4, designware: true}
  timers:
    type: interval-timers
    frequency: 1MHz       # what the vendor's master firmware assumes
  minion_timer: *timer    # its rate is an estimate
  doorbells: {type: et-doorbells}
  master_service_mailbox: {type: memory, size: 4KiB}
  host_master_mailbox: {type: memory, size: 4KiB}
  host_service_mailbox: {type: memory, size: 4KiB}
  shared_sram: {type: memory, size: 224KiB}

connections:
  - in -> bus.in
  - service_view -> service_bus.in
  - service.bus -> service_bus.in

  - service_timer.timer_irq[0] -> service.timer_irq
  - service_plic.irq[0] -> service.external_irq
  - service_plic.irq[1] -> service.supervisor_irq
  - doorbells.master_to_service -> service_plic.source[114]
  - doorbells.host_to_service -> service_plic.source[115]
  - service_uart[0].irq -> service_plic.source[120]
  - service_uart[1].irq -> service_plic.source[121]

  - minion_timer.timer_irq[0] -> timer_irq
  - plic.irq[32] -> supervisor_irq
  - plic.irq[33] -> machine_irq
  - uart[0].irq -> plic.source[3]
  - uart[1].irq -> plic.source[15]
  - doorbells.host_to_master -> plic.source[33]
  - for: n in 8
    do:
      - timers.irq[n] -> plic.source[6 + n]
      - dma_irq[n] -> plic.source[16 + n]
      - dma_irq[n] -> service_plic.source[96 + n]
