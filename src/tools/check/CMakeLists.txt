# It links the shared library, so that it checks the one that programs get.
add_executable(shmem-check findings.c gpu_module.c host_origin.c job.c json.c main.c options.c
                           results.c schedule.c survey.c text.c trial.c)
target_include_directories(shmem-check PRIVATE ../..)
target_link_libraries(shmem-check PRIVATE shmem PkgConfig::SHMEM_JANSSON ${CMAKE_DL_LIBS})
set_target_properties(shmem-check PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS shmem-check RUNTIME DESTINATION bin)

if(SHMEM_HAVE_CUDA)
  add_library(shmem_check_gpu MODULE gpu_origins.cu)
  target_include_directories(shmem_check_gpu PRIVATE ../..)
  target_link_libraries(shmem_check_gpu PRIVATE shmem)
  set_target_properties(shmem_check_gpu PROPERTIES
    PREFIX ""
    OUTPUT_NAME check-gpu
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/shmem
    INSTALL_RPATH $ORIGIN/../../lib)
  install(TARGETS shmem_check_gpu LIBRARY DESTINATION libexec/shmem)
  add_dependencies(shmem-check shmem_check_gpu)
  target_compile_definitions(shmem-check PRIVATE CHECK_HAS_CUDA)
endif()
