meshvp_add_tests(et)
target_link_libraries(et_tests PRIVATE meshvp_test_support)

set(conformance "${PROJECT_SOURCE_DIR}/tests/data/conformance")
target_compile_definitions(et_tests PRIVATE CONFORMANCE="${conformance}" PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB sources CONFIGURE_DEPENDS "${conformance}/*.S")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  meshvp_add_device_program(et_conformance_${name} SOURCES "${source}" OUTPUT ${name}.elf
                            LINKER_SCRIPT "${conformance}/link.ld" OPTIONS -g0)
  add_dependencies(et_tests et_conformance_${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  meshvp_add_bare_metal(et_program_${name} SOURCES "${source}" programs/modes.S OUTPUT ${name}.elf)
  add_dependencies(et_tests et_program_${name})
endforeach()
