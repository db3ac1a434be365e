add_executable(check_schedule schedule.c ${PROJECT_SOURCE_DIR}/src/tools/check/schedule.c)
target_include_directories(check_schedule PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
shmem_add_run(check.schedule COMMAND check_schedule)
shmem_add_run(check.options COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/options)

set(no_gpu CUDA_VISIBLE_DEVICES=-1)
shmem_add_test(check.host COMMAND shmem-check ENV ${no_gpu} PES 3 PATHS mapped tcp1
               SAYS "only the host heap was checked")
shmem_add_run(check.out-of-time PES 4 COMMAND shmem-check --seconds 0.001 ENV ${no_gpu}
              SAYS "of 12 trials of a pair, 8 were not checked")

# It comes before a sanitizer's runtime, and so cannot use one.
add_library(check_faults MODULE faults.c)
target_include_directories(check_faults PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(check_faults PRIVATE shmem::shmem ${CMAKE_DL_LIBS})
target_compile_options(check_faults PRIVATE -fno-sanitize=all)
target_link_options(check_faults PRIVATE -fno-sanitize=all)
set(preloading ${no_gpu} ASAN_OPTIONS=verify_asan_link_order=0)

shmem_add_run(check.json COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/json $<TARGET_FILE:check_faults>
              ENV ${preloading})
shmem_add_run(check.nodes PES 4 COMMAND env LD_PRELOAD=$<TARGET_FILE:check_faults> shmem-check
              ENV ${preloading} TEST_NODE_SIZE=2 SAYS "with 2 PEs. 1 more like it")

# Several to a job, since a launcher takes seconds to end one that fails.
function(check_finds name faults status)
  shmem_add_run(check.finds.${name} ENV ${preloading} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/finds
                $<TARGET_FILE:check_faults> ${faults} ${status} ${ARGN})
endfunction()
set(pair "PE 1 to PE 0 by memory, host heap from the host")
check_finds(bytes put,overrun,get,atomic 1 "^error: ${pair}: wrong bytes after puts: 2$"
            "^error: ${pair}: wrong bytes after gets: 1$" "^error: ${pair}: wrong results of atomic")
check_finds(order signal,fence 1 "^error: ${pair}: signals that came before"
            "^error: ${pair}: flags that overtook")
check_finds(loss lost 1 "^error: ${pair}: signals or flags that never arrived")
check_finds(slowness slow 0 "^warning: ${pair}: .* where pairs like it give")
check_finds(warnings rate,warning,lone-card 0 "^warning: ${pair}: .* where the link should give"
            "^warning: PE 1: a path is slow: mend it$" "^warning: PE 1: so is another$"
            "^warning: .* 1 of 2 PEs have no GPU")

if(TARGET mock_shmem)
  set(on_mock LD_LIBRARY_PATH=$<TARGET_FILE_DIR:mock_shmem> CAUSEWAY_MPS=off MOCK_GPUS=3)
  shmem_add_test(check.mock COMMAND shmem-check --origin host ENV ${on_mock} PES 3
                 PATHS mapped tcp2 SAYS "device +host +within a node +PCIe")
endif()

if(SHMEM_HAVE_CUDA)
  shmem_add_test(gpu.check GPU COMMAND shmem-check PES 2 4 PATHS mapped tcp1 tcp2
                 SAYS "device +kernel +within a node")
  shmem_add_run(gpu.check.no-mps GPU ALONE PES 2 COMMAND shmem-check ENV CAUSEWAY_MPS=off
                SAYS "device +kernel +within a node")
endif()
