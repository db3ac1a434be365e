target_sources(shmem_base PRIVATE balance.c bind.c generate.c hops.c json.c plan.c run.c text.c
                                  verify.c)

add_library(shmem_bandwidths STATIC tool/bandwidths.c tool/measured.c tool/nvlinks.c
                                    tool/table.c tool/topo.c)
target_link_libraries(shmem_bandwidths PUBLIC shmem_core)
add_executable(shmem-plan tool/main.c)
target_link_libraries(shmem-plan PRIVATE shmem_bandwidths)
set_target_properties(shmem-plan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS shmem-plan RUNTIME DESTINATION bin)
