meshvp_add_tests(examples)
target_link_libraries(examples_tests PRIVATE meshvp_examples meshvp_host_test_support)
target_compile_definitions(examples_tests PRIVATE "MESHVP_FIRST_PROGRAM=\"$<TARGET_FILE:first_program>\""
                                                  "MESHVP_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
add_dependencies(examples_tests first_program)
