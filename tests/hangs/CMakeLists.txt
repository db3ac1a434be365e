add_executable(hangs_diagnosis diagnosis.c)
target_include_directories(hangs_diagnosis PRIVATE ..)
target_link_libraries(hangs_diagnosis PRIVATE shmem_core)
shmem_add_run(hangs.diagnosis COMMAND hangs_diagnosis)

shmem_test_program(hangs hangs.c)
target_link_libraries(hangs PRIVATE Threads::Threads)

set(mapped "")
set(tcp1 SHMEM_PEER_GROUP=1 UCX_TLS=tcp,self)
set(tcp2 SHMEM_PEER_GROUP=2 UCX_TLS=tcp,self)
set(explain ${CMAKE_CURRENT_SOURCE_DIR}/explain $<TARGET_FILE:hangs>)
function(explains case paths)
  foreach(path ${paths})
    shmem_add_run(hangs.${case}.${path} ENV ${${path}} COMMAND ${explain} ${case} ${ARGN})
  endforeach()
endfunction()

set(waited "waited [0-9]+ s in")
set(barrier "${waited} shmem_barrier_all for")
set(outside "outside the library .its last call was")
explains(outside "mapped;tcp1" "PEs 0-1,3 have ${barrier} PE 2, which is ${outside} shmem_putmem.")
explains(busy tcp2
         "PEs 0-1,3 have ${barrier} PE 2, which is busy elsewhere .its last call was shmem_long_g.")
explains(stopped "mapped;tcp1" "PEs 0-1,3 have ${barrier} PE 2, which is stopped")
explains(value tcp2
         "PEs 0-1 have ${waited} shmem_long_wait_until for a change at 0x[0-9a-f]+, which holds 3 and should be >= 4"
         "PE 3 has ${waited} shmem_finalize or exit for PE 2, which is ${outside} shmem_calloc., and PEs 0-1, which are waiting in shmem_long_wait_until")
explains(cycle mapped
         "PE 0 has ${waited} shmem_set_lock for the lock at 0x[0-9a-f]+, held by PE 1, which is waiting in shmem_barrier_all"
         "PEs 1-3 have ${barrier} PE 0, which is waiting in shmem_set_lock"
         "PEs 0-1 wait in a cycle: 0 for 1 for 0")
explains(other-collective tcp1
         "PEs 0-1 have ${barrier} PE 3, which is ${outside} shmem_team_split_strided., and PE 2, which is waiting in shmem_long_sum_reduce"
         "PE 2 has ${waited} shmem_long_sum_reduce for PE 3, which is ${outside} shmem_team_split_strided.")
explains(start mapped "PE 0: shmem_init: has waited 2 s for all PEs to reach start-up")

shmem_add_run(hangs.off.mapped ENV TEST_REPORT_SECONDS=0 COMMAND ${explain} outside)
shmem_add_run(hangs.default.mapped ENV TEST_REPORT_SECONDS=default COMMAND ${explain} outside
              "PEs 0-1,3 have waited 6[0-9] s in shmem_barrier_all for PE 2, which is ${outside} shmem_putmem.")

shmem_add_run(tools.cluster.status COMMAND ${PROJECT_SOURCE_DIR}/tests/cluster/two-nodes
                                           ${CMAKE_CURRENT_SOURCE_DIR}/ask $<TARGET_FILE:hangs>)
shmem_add_run(hangs.status.no-pe STATUS 1 SAYS "process 1 is no PE" COMMAND shmem-status 1)
shmem_add_run(hangs.status.no-pid STATUS 2 SAYS "\"1x\" is no process id" COMMAND shmem-status 1x)

if(SHMEM_HAVE_CUDA)
  shmem_test_program(gpu_hangs hangs.c kernels.cu)
  target_compile_definitions(gpu_hangs PRIVATE TEST_GPU)
  set(absent "PE 2, which is ${outside} shmem_malloc_with_hints.. its kernel has not started, .*")
  set(explain ${CMAKE_CURRENT_SOURCE_DIR}/explain $<TARGET_FILE:gpu_hangs>)
  # On a busy GPU the set-up takes seconds, and would get a report of its own.
  set(on_gpu SHMEM_DEFAULT_HEAP=host TEST_REPORT_SECONDS=15)
  shmem_add_run(gpu.hangs.kernel GPU ENV ${tcp1} ${on_gpu} COMMAND ${explain} kernel
                "PEs 0-1,3 have ${waited} shmemx_barrier_all_block .GPU block 3, thread 0. for ${absent}")
  shmem_add_run(gpu.hangs.stream GPU ENV ${on_gpu} COMMAND ${explain} stream
                "PEs 0-1,3 have ${waited} a collective on a stream .GPU block .* for ${absent}")
endif()
