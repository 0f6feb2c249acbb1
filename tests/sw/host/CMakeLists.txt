set(kernels "${CMAKE_CURRENT_BINARY_DIR}/kernels")
set(boot_kernels "${PROJECT_SOURCE_DIR}/tests/data/kernels")

# What tests of the host library, the demos and the drop-in have in common.
add_library(meshvp_host_test_support INTERFACE)
target_link_libraries(meshvp_host_test_support INTERFACE meshvp_host meshvp_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(meshvp_host_test_support INTERFACE "MESHVP_TEST_KERNELS=\"${kernels}\"")

function(add_test_kernel name source script)
  meshvp_add_device_program(host_test_${name} SOURCES "${source}" OUTPUT "${kernels}/${name}.elf"
                            LINKER_SCRIPT "${script}" ${ARGN})
  add_dependencies(meshvp_host_test_support host_test_${name})
endfunction()

foreach(name empty entry fault hello scale)
  add_test_kernel(${name} "${boot_kernels}/${name}.c" "${boot_kernels}/kernel.ld" LINK_OPTIONS -Wl,--emit-relocs)
endforeach()
add_test_kernel(stripped "${boot_kernels}/entry.c" "${boot_kernels}/kernel.ld" LINK_OPTIONS -s)

set(scattered kernels/pointers.c kernels/scattered.ld LIBRARIES meshvp_kernel_runtime LINK_OPTIONS -Wl,--emit-relocs)
add_test_kernel(pointers ${scattered})
add_test_kernel(pointers_pic ${scattered} OPTIONS -fPIC)
add_test_kernel(pointers_medlow ${scattered} OPTIONS -mcmodel=medlow)
# With all its data under 128 KiB, every lui becomes a c.lui.
add_test_kernel(pointers_relaxed "${boot_kernels}/entry.c" kernels/low.ld OPTIONS -mcmodel=medlow -mrelax
                LINK_OPTIONS -Wl,--emit-relocs)

meshvp_add_kernel(host_test_antics SOURCES kernels/antics.c OUTPUT "${kernels}/antics.elf")
add_dependencies(meshvp_host_test_support host_test_antics)

meshvp_add_tests(host)
target_link_libraries(host_tests PRIVATE meshvp_host_test_support)
