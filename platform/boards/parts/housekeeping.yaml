# Only the vendor's service firmware uses these. Registers: aifoundry-org/et-platform, etsoc-hal/include/hwinc (sp_*.h)
# and ServiceProcessorBL2/include/pmic_hal.h. Sensor readings are those of its emulator, sw-sysemu/devices.
description: The service processor's clocks, fuses, sensors, flash controller and power management chip

ports:
  in: The service processor's accesses, with full addresses

instances:
  bus:
    type: bus
    map:
      - {base: 0x5202_0000, size: 4KiB, to: i2c.bus}
      - {base: 0x5202_1000, size: 4KiB, to: spi.bus}
      - {base: 0x5202_3000, size: 4KiB, to: gpio.bus}
      - {base: 0x5202_4000, size: 4KiB, to: watchdog.bus}
      - {base: 0x5202_6000, size: 8KiB, to: fuses.bus}
      - {base: 0x5202_8000, size: 4KiB, to: clock_reset.bus}
      - {for: n in 5, base: $(0x5400_0000 + n * 0x1_0000), size: 64KiB, to: "sensors[$n].bus"}
      - {for: n in 5, base: $(0x5405_3000 + n * 0x1000), size: 4KiB, to: "pll[$n].bus"}

  pll[n]: {for: n in 5, type: pll.yaml}

  i2c: {type: i2c-controller}
  i2c_wire: {type: bus, map: [{base: 0x42_000, size: 4KiB, to: pmic.bus}]}
  pmic:
    type: register-block
    width: 8
    registers:      # register r lies at 8 * r
      firmware_hash: {offset: $(8 * 0x01), value: 0}
      board_type: {offset: $(8 * 0x02), value: 0x01010101}
      input_voltage: {offset: $(8 * 0x03), value: 0}
      input_power: {offset: $(8 * 0x04), value: 0}
      average_power: {offset: $(8 * 0x05), value: 100}
      temperature: {offset: $(8 * 0x06), value: 25}
      power_alarm: {offset: $(8 * 0x07), reset: 0x50}
      temperature_alarm: {offset: $(8 * 0x08), reset: 0x41}
      interrupt_enable: $(8 * 0x09)
      faults: {offset: $(8 * 0x0a), value: 0, count: 4}
      watchdog_config: {offset: $(8 * 0x0e), reset: 0x1f}
      watchdog_kick: $(8 * 0x0f)
      reset_cause: {offset: $(8 * 0x10), value: 8}
      reset_command: $(8 * 0x11)
      reset_control: $(8 * 0x12)
      gpio: {offset: $(8 * 0x13), reset: 0xff, count: 2}
      rail_statistics: {offset: $(8 * 0x15), value: 0}
      firmware_command: $(8 * 0x16)
      firmware_data: {offset: $(8 * 0x17), value: 0}
      vddqlp_voltage: {offset: $(8 * 0x18), reset: 0x25}
      cache_voltage: {offset: $(8 * 0x19), reset: 0x50}
      ddr_voltage: {offset: $(8 * 0x1a), reset: 0x78}
      vddq_voltage: {offset: $(8 * 0x1b), reset: 0x55}
      pcie_logic_voltage: {offset: $(8 * 0x1c), reset: 0x18}
      pcie_voltage: {offset: $(8 * 0x1d), reset: 0x48}
      maxion_voltage: {offset: $(8 * 0x1e), reset: 0x78}
      noc_voltage: {offset: $(8 * 0x1f), reset: 0x28}
      minion_voltages: {offset: $(8 * 0x20), reset: 0x23, count: 18}
      inventory_command: $(8 * 0x32)
      inventory_data: {offset: $(8 * 0x33), value: 0}
      rail_statistics_command: $(8 * 0x47)

  spi:              # always idle, and its flash reads as zeros
    type: register-block
    registers:
      control: {offset: 0x00, count: 2}
      enable: 0x08
      chip_select: 0x10
      baud_rate: 0x14
      thresholds: {offset: 0x18, count: 2}
      transmit_level: {offset: 0x20, value: 0}
      receive_level: {offset: 0x24, value: 1}
      status: {offset: 0x28, value: 0x4}
      interrupt_mask: 0x2c
      data: {offset: 0x60, value: 0}

  gpio:             # no pin ever changes
    type: register-block
    registers:
      data: 0x00
      direction: 0x04
      interrupt_enable: 0x30
      interrupt_mask: 0x34
      interrupt_type: 0x38
      interrupt_polarity: 0x3c
      interrupt_status: {offset: 0x40, value: 0, count: 2}
      debounce: 0x48
      end_of_interrupt: {offset: 0x4c, value: 0}
      pins: {offset: 0x50, value: 0}

  watchdog:         # it never fires
    type: register-block
    registers:
      control: 0x00
      timeout: 0x04
      restart: {offset: 0x0c, value: 0}
      status: {offset: 0x10, value: 0}

  fuses:            # blank, and they cannot be blown
    type: register-block
    registers:
      rows: {offset: 0x0, value: 0xffffffff, count: 256}

  clock_reset:      # it resets nothing
    type: register-block
    registers:
      pll_control: {offset: 0x000, count: 5}
      pll_status: {offset: 0x020, value: 0, count: 5}
      io_shire_clocks: 0x044
      dividers: {offset: 0x048, count: 2}
      test_clocks: {offset: 0x050, count: 2}
      maxion_clock: 0x100
      shire_resets: {offset: 0x200, count: 6}
      minion_resets: {offset: 0x240, count: 3}
      interrupts: 0x24c
      status: {offset: 0x250, value: 0, count: 2}
      miscellaneous: 0x258
      io_shire_resets: {offset: 0x300, count: 13}
      service_device_resets: {offset: 0x400, count: 13}
      peripheral_resets: {offset: 0x500, count: 8}

  sensors[n]:       # eight thermometers, eight process detectors and two 16-channel voltmeters
    for: n in 5
    type: register-block
    registers:
      component: {offset: 0x000, value: 0x9b487062}
      number: {offset: 0x008, value: $n}
      scratch: 0x00c
      thermometer_setup: {offset: 0x080, count: 2}
      thermometer_status: {offset: 0x088, value: 0}
      thermometer_command: {offset: 0x08c, count: 3}
      temperature_ready: {offset: 0x0d4, value: 1, count: 8, stride: 0x40}
      temperature: {offset: 0x0d8, value: 0x799, count: 8, stride: 0x40}
      temperature_extremes: {offset: 0x0e8, value: 0x0799_0799, count: 8, stride: 0x40}
      temperature_extremes_reset: {offset: 0x0ec, value: 0, count: 8, stride: 0x40}
      detector_setup: {offset: 0x300, count: 2}
      detector_status: {offset: 0x308, value: 0}
      detector_command: {offset: 0x30c, count: 3}
      detector_extremes_reset: {offset: 0x36c, value: 0, count: 8, stride: 0x40}
      voltmeter_setup: {offset: 0x800, count: 2}
      voltmeter_status: {offset: 0x808, value: 0}
      voltmeter_command: {offset: 0x80c, count: 3}
      voltage_ready: {offset: 0xa34, value: 1, count: 2, stride: 0x200}
      voltage_0: {offset: 0xa40, value: 0x1c39, count: 16}
      voltage_extremes_0: {offset: 0xa88, value: 0x1c39_1c39, count: 16, stride: 0x10}
      voltage_extremes_reset_0: {offset: 0xa8c, value: 0, count: 16, stride: 0x10}
      voltage_1: {offset: 0xc40, value: 0x1c39, count: 16}
      voltage_extremes_1: {offset: 0xc88, value: 0x1c39_1c39, count: 16, stride: 0x10}
      voltage_extremes_reset_1: {offset: 0xc8c, value: 0, count: 16, stride: 0x10}

connections:
  - in -> bus.in
  - i2c.out -> i2c_wire.in
