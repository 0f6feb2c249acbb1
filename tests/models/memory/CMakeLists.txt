meshvp_add_tests(memory)
