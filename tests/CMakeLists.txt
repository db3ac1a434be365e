include(${PROJECT_SOURCE_DIR}/cmake/testing.cmake)

set(every_path mapped tcp1 shm1 tcp2)

foreach(name allocator locality proxy ring schedule settings)
  add_executable(unit_${name} unit/${name}.c)
  target_include_directories(unit_${name} PRIVATE .)
  target_link_libraries(unit_${name} PRIVATE shmem_core)
  shmem_add_run(unit.${name} COMMAND unit_${name})
endforeach()

add_subdirectory(cxx)
add_subdirectory(host)
add_subdirectory(plans)
add_subdirectory(tools)
if(SHMEM_HAVE_CUDA)
  add_subdirectory(gpu)
endif()
