meshvp_add_tests(pcie)
