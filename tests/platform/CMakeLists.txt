meshvp_add_tests(platform)
target_compile_definitions(platform_tests PRIVATE "MESHVP_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(platform_tests PRIVATE meshvp_test_support)
