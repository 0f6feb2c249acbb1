# Registers: aifoundry-org/et-platform, etsoc-hal/include/hwinc/sp_pll0.h.
description: A PLL that keeps its settings and is always locked; frequencies are the board's clocks

ports:
  bus: The registers

instances:
  pll:
    type: register-block
    registers:
      settings: {offset: 0x00, count: 56}
      update: 0xe0
      lock: {offset: 0xe4, value: 1}
      lock_monitor: {offset: 0xe8, value: 0, count: 6}

connections:
  - bus -> pll.bus
