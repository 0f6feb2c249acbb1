meshvp_add_tests(noc)
