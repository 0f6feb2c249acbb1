# The guest programs that scripts/bench times.
add_custom_target(benchmarks)

file(GLOB programs CONFIGURE_DEPENDS plain/*.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  meshvp_add_bare_metal(plain_${name} SOURCES "${program}" plain_on_minion.c OUTPUT plain/${name}.elf)
  meshvp_add_device_program(plain_${name}_system SOURCES "${program}" plain_on_qemu.c LINKER_SCRIPT qemu.ld
                            OUTPUT qemu-system/${name}.elf)
  meshvp_add_device_program(plain_${name}_user SOURCES "${program}" plain_on_qemu.c LINKER_SCRIPT qemu.ld
                            DEFINITIONS LINUX_PROCESS OUTPUT qemu-user/${name}.elf)
  add_dependencies(benchmarks plain_${name} plain_${name}_system plain_${name}_user)
endforeach()

file(GLOB programs CONFIGURE_DEPENDS minion/*.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  meshvp_add_bare_metal(minion_${name} SOURCES "${program}" OUTPUT minion/${name}.elf)
  add_dependencies(benchmarks minion_${name})
endforeach()

foreach(harts 64 2048)
  meshvp_add_bare_metal(spread_${harts} SOURCES spread.c DEFINITIONS HARTS=${harts} STACK_SIZE 1024)
  add_dependencies(benchmarks spread_${harts})
endforeach()

meshvp_add_bare_metal(nothing SOURCES nothing.c)
add_dependencies(benchmarks nothing)
