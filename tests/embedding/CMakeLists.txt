shmem_test_program(embedding_callbacks callbacks.c)
target_link_libraries(embedding_callbacks PRIVATE Threads::Threads)

set(tcp SHMEM_PEER_GROUP=1 UCX_TLS=tcp,self)
shmem_add_run(callbacks.mapped COMMAND embedding_callbacks twice)
shmem_add_run(callbacks.tcp COMMAND embedding_callbacks twice ENV ${tcp})
shmem_add_run(callbacks.return COMMAND embedding_callbacks return ENV ${tcp})
shmem_add_run(callbacks.global-exit COMMAND embedding_callbacks global-exit ENV ${tcp}
              STATUS 9 SAYS "unflushed output")
shmem_add_run(callbacks.pthread-exit COMMAND embedding_callbacks pthread-exit QUIET)
if(SHMEM_HAVE_CUDA)
  shmem_add_run(gpu.callbacks GPU COMMAND embedding_callbacks twice ENV SHMEM_DEFAULT_HEAP=device)
endif()

function(callbacks_refuse case message)
  shmem_add_run(callbacks.${case} COMMAND embedding_callbacks ${case} STATUS fails SAYS "${message}"
                ${ARGN})
endfunction()

callbacks_refuse(failing "shmemx_init_with: the allgather callback returned 42")
callbacks_refuse(same-number "put PE 0 of 3 in the place of PE 1 of 3")
callbacks_refuse(out-of-range "my_pe is 3, which is not from 0 to below n_pes")
callbacks_refuse(no-barrier "the barrier callback is NULL")
callbacks_refuse(running "the library runs already, as PE 0 of 1")
callbacks_refuse(absent "PE [0-9]: .*for 0.3 s .* reach start-up" ENV SHMEM_TIMEOUT=0.3)

if(NOT MPI_C_FOUND)
  return()
endif()
add_library(embedding_mpi_owner SHARED mpi_owner.c)
target_link_libraries(embedding_mpi_owner PRIVATE MPI::MPI_C)
shmem_test_program(embedding_mpi mpi.c)
target_link_libraries(embedding_mpi PRIVATE embedding_mpi_owner MPI::MPI_C)

# MPI stays off the network, and does not free all that it allocates.
function(mpi_test name pes)
  shmem_add_run(mpi.${name} PES ${pes} ENV ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=^tcp,ofi,openib
                COMMAND embedding_mpi ${ARGN})
endfunction()

mpi_test(outside 3 mpi shmem use-both end-shmem use-mpi end-mpi)
mpi_test(inside 3 shmem mpi use-both end-mpi use-shmem end-shmem ENV ${tcp})
mpi_test(ends-first 2 mpi shmem use-both end-mpi use-shmem end-shmem)
mpi_test(ends-last 2 shmem mpi use-both end-shmem use-mpi end-mpi)
mpi_test(parts 5 mpi halves use-both end-shmem world use-both end-shmem end-mpi
         ENV SHMEM_PEER_GROUP=2 UCX_TLS=tcp,self)
mpi_test(unfinalized 2 mpi world use-both end-mpi ENV ${tcp})
mpi_test(global-exit 3 mpi shmem global-exit SAYS "unflushed output")
# Another MPI's MPI_Finalize may return, so no message is required.
mpi_test(finalizing-handler 2 mpi shmem end-mpi-at-exit global-exit SAYS "unflushed output"
         ENV SHMEM_TIMEOUT=5)
mpi_test(finalizing-library 2 mpi shmem end-mpi-at-unload global-exit SAYS "unflushed output"
         ENV SHMEM_TIMEOUT=3)
mpi_test(idle-handler 2 mpi shmem idle-at-exit global-exit QUIET SAYS "the handler has finished"
         ENV SHMEM_TIMEOUT=3)
mpi_test(world.global-exit 3 mpi world global-exit SAYS "unflushed output")
mpi_test(world.exit-twice 2 mpi world exit-twice STATUS 3 SAYS "a late reason")
mpi_test(misuse 4 mpi halves misuse STATUS fails SAYS "shmem_long_p: PE 2 is out of range")
mpi_test(too-late 2 mpi world end-mpi end-shmem STATUS fails SAYS "finalize the library before MPI")
