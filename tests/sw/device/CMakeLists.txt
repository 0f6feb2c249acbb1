meshvp_add_tests(device)

# The formatter uses nothing of the device, so it is compared with the host's printf directly.
set(format "${PROJECT_SOURCE_DIR}/sw/device/runtime/format.c")
configure_file("${format}" format.cpp COPYONLY)
add_library(device_format OBJECT "${CMAKE_CURRENT_BINARY_DIR}/format.cpp")
set_target_properties(device_format PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(device_format SYSTEM PUBLIC "${PROJECT_SOURCE_DIR}/sw/device")
target_link_libraries(device_tests PRIVATE device_format)

get_target_property(macros meshvp_et_instructions MESHVP_FILE)
target_compile_definitions(device_tests PRIVATE MACROS_FILE="${macros}")
add_dependencies(device_tests meshvp_et_instructions)

meshvp_add_bare_metal(device_intrinsics SOURCES intrinsics.c OUTPUT intrinsics.elf)
meshvp_add_bare_metal(device_trap SOURCES trap.cc OUTPUT trap.elf)
target_compile_definitions(device_tests PRIVATE PROGRAM_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(device_tests PRIVATE meshvp_test_support)
add_dependencies(device_tests device_intrinsics device_trap meshvp_ladder)
