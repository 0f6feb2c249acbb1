meshvp_add_tests(et_tensor)
target_link_libraries(et_tensor_tests PRIVATE meshvp_test_support)

meshvp_add_bare_metal(et_tensor_scenes SOURCES programs/scenes.c OUTPUT scenes.elf)
add_dependencies(et_tensor_tests et_tensor_scenes)
target_compile_definitions(et_tensor_tests PRIVATE SCENES="${CMAKE_CURRENT_BINARY_DIR}/scenes.elf")
