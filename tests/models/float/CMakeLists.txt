meshvp_add_tests(float)
