if(NOT TARGET sw-sysemu)
  add_test(NAME sysemu.DropIn COMMAND "${CMAKE_COMMAND}" -E echo "skipped: MESHVP_SYSEMU_HEADERS is not set")
  set_tests_properties(sysemu.DropIn PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()

meshvp_add_tests(sysemu)
target_link_libraries(sysemu_tests PRIVATE sw-sysemu meshvp_host_test_support)
