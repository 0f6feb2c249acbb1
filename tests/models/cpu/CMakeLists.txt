meshvp_add_tests(cpu)
