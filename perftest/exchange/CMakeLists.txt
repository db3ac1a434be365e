add_executable(exchange host.cpp main.cpp options.cpp patterns.cpp
                        $<IF:$<BOOL:${SHMEM_HAVE_CUDA}>,gpu.cu,no_gpu.cpp>)
target_link_libraries(exchange PRIVATE shmem::shmem)
set_target_properties(exchange PROPERTIES INSTALL_RPATH $ORIGIN/../../lib)
install(TARGETS exchange RUNTIME DESTINATION libexec/shmem)
