add_executable(shmem-status jobs.c json.c main.c text.c)
target_link_libraries(shmem-status PRIVATE shmem_core)
set_target_properties(shmem-status PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS shmem-status RUNTIME DESTINATION bin)
