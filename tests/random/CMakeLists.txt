meshvp_add_tests(random)
target_link_libraries(random_tests PRIVATE meshvp_test_support)
# Unlike other tests, this one does real work: it makes millions of operands.
target_compile_options(random_tests PRIVATE -O1)
