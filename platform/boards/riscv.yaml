description: One standard RISC-V hart with RAM, a UART and a timer

parameters:
  xlen: 64          # or 32: --set parameters.xlen=32
  ram_size: 2GiB

clocks:
  core: 1GHz

instances:
  hart:
    type: riscv-hart
    xlen: $xlen
  ram:
    type: memory
    size: $ram_size
  uart:
    type: uart
  timer:
    type: machine-timer
  bus:
    type: bus
    map:
      - {base: 0x0200_0000, size: 64KiB, to: timer.bus}
      - {base: 0x1000_0000, size: 4KiB, to: uart.bus}
      - {base: 0x8000_0000, size: $ram_size, to: ram.bus}

connections:
  - hart.bus -> bus.in
  - timer.timer_irq[0] -> hart.timer_irq
  - timer.software_irq[0] -> hart.software_irq
  - uart.irq -> hart.external_irq

debug_port: bus.in
elf_bits: $xlen
