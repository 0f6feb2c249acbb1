meshvp_add_tests(core)
