set(sources rounds.c traffic.c worker.c)
shmem_test_program(survival ${sources})
target_link_libraries(survival PRIVATE Threads::Threads)

set(mapped SHMEM_UID_IFNAME=lo)
set(shm ${mapped} SHMEM_PEER_GROUP=1)
set(tcp1 ${shm} UCX_TLS=tcp,self)
set(tcp2 ${mapped} SHMEM_PEER_GROUP=2 UCX_TLS=tcp,self)
foreach(path mapped shm tcp1 tcp2)
  shmem_add_run(survival.${path} COMMAND survival 6 4 kill break revoke none kill stop ENV ${${path}})
endforeach()
shmem_add_run(survival.cut COMMAND survival 2 3 cut none ENV ${tcp1})
shmem_add_run(survival.leaks COMMAND survival 100 2 revoke break ENV ${mapped} TEST_LATEST_MS=5)
shmem_add_run(survival.leaks.deaths.mapped COMMAND survival 100 2 kill ENV ${mapped})
shmem_add_run(survival.leaks.deaths.tcp1 COMMAND survival 16 2 kill ENV ${tcp1})

shmem_test_program(survival_launched launched.c)
target_link_libraries(survival_launched PRIVATE Threads::Threads)
foreach(how revoke revoke-in-init)
  shmem_add_test(survival.launched.${how} QUIET COMMAND survival_launched ${how}
                 ENV SHMEM_ON_FAILURE=return PES 3 PATHS mapped tcp1)
endforeach()
foreach(how kill misuse)
  shmem_add_run(survival.launched.${how} PES 3 SAYS "PE 2 has survived" COMMAND survival_launched ${how}
                ENV SHMEM_ON_FAILURE=return OMPI_MCA_orte_enable_recovery=1)
endforeach()
shmem_add_run(survival.launched.containers SAYS "PE 2 has survived"
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/contained 3 $<TARGET_FILE:survival_launched> misuse
              ENV SHMEM_ON_FAILURE=return OMPI_MCA_orte_enable_recovery=1)
shmem_add_run(survival.launched.exit PES 3 COMMAND survival_launched exit
              ENV ${tcp1} SHMEM_ON_FAILURE=return)
shmem_add_run(survival.launched.revoke-ends PES 2 STATUS fails ONCE
              SAYS "PE 0: shmemx_job_revoke: this ends the job" COMMAND survival_launched revoke)

if(SHMEM_HAVE_CUDA)
  shmem_test_program(gpu_survival ${sources} gpu_traffic.cu)
  target_compile_definitions(gpu_survival PRIVATE TEST_GPU)
  target_link_libraries(gpu_survival PRIVATE Threads::Threads)
  foreach(path mapped tcp1 tcp2)
    shmem_add_run(gpu.survival.${path} GPU COMMAND gpu_survival 6 3 kill revoke none kill stop break
                  ENV ${${path}} CUDA_MODULE_LOADING=EAGER TEST_LATEST_MS=300 TEST_TIMEOUT=8)
  endforeach()
  set(counted CUDA_MODULE_LOADING=EAGER TEST_GPU_GROWTH_KIB=4096)
  shmem_add_run(gpu.survival.leaks GPU ALONE COMMAND gpu_survival 100 2 revoke
                ENV ${mapped} ${counted})
  foreach(path mapped tcp1)
    shmem_add_run(gpu.survival.leaks.deaths.${path} GPU ALONE COMMAND gpu_survival 40 2 kill
                  ENV ${${path}} ${counted})
  endforeach()

  shmem_test_program(gpu_queued_calls queued_calls.cu)
  shmem_add_test(gpu.survival.queued-calls GPU QUIET COMMAND gpu_queued_calls
                 ENV SHMEM_ON_FAILURE=return PES 3 PATHS mapped tcp1 tcp2)
endif()
