# Adds the .cpp files of each folder (a glob pattern) to `target`.
function(meshvp_add_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# Adds every folder matching a glob pattern that has a CMakeLists.txt.
function(meshvp_add_subdirectories)
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()
