shmem_test_program(cxx_multisplit multisplit.cpp)
shmem_add_test(cxx.multisplit COMMAND cxx_multisplit PES 3 PATHS mapped
               SAYS "shmemx_multisplit: 100 of 100 keys have a target outside 0 to 2")

shmem_test_program(cxx_allreduce allreduce.cpp)
shmem_add_test(cxx.allreduce COMMAND cxx_allreduce PES 1 5 PATHS mapped tcp2)
shmem_add_run(cxx.allreduce.sizes COMMAND cxx_allreduce mismatch STATUS fails ONCE
              SAYS "dest has 2 elements and source has 3")
if(cxx_std_20 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
  shmem_test_program(cxx_allreduce_20 allreduce.cpp)
  set_target_properties(cxx_allreduce_20 PROPERTIES CXX_STANDARD 20)
  shmem_add_run(cxx.allreduce.c++20 PES 2 COMMAND cxx_allreduce_20)
endif()

if(SHMEM_HAVE_CUDA)
  shmem_test_program(gpu_multisplit multisplit_on_stream.cu)
  shmem_add_test(gpu.multisplit GPU COMMAND gpu_multisplit PES 1 3 PATHS mapped tcp2)
  shmem_test_program(cxx_allreduce_nvcc allreduce.cu)
  shmem_add_run(cxx.allreduce.nvcc PES 2 COMMAND cxx_allreduce_nvcc)
endif()

if(NOT SHMEM_PERFTEST)
  return()
endif()

shmem_test_program(cxx_write_plans write_plans.cpp)
shmem_add_run(exchange.plans COMMAND cxx_write_plans)
set_tests_properties(exchange.plans PROPERTIES FIXTURES_SETUP exchange_plans)

function(add_exchange name)
  shmem_add_run(${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED exchange_plans)
endfunction()

set(all2all all2all.json)
set(all2all_async all2all.json)
set(broadcast broadcast.json)
set(scatter_gather scatter.json gather.json)
foreach(pattern all2all all2all_async broadcast scatter_gather)
  set(command exchange ${pattern} ${${pattern}} --size 14 --repeats 2)
  add_exchange(exchange.${pattern} PES 4 COMMAND ${command} --host
               SAYS "every key arrived, in host memory")
  if(SHMEM_HAVE_CUDA)
    add_exchange(gpu.exchange.${pattern} GPU PES 4 COMMAND ${command}
                 SAYS "every key arrived, in GPU memory")
  endif()
endforeach()

add_exchange(exchange.no-room PES 4 STATUS fails SAYS "raise --memory-factor"
             COMMAND exchange all2all all2all.json --host --size 10 --memory-factor 1)
add_exchange(exchange.wrong-type STATUS fails SAYS "is a plan for gather, not for broadcast"
             COMMAND exchange broadcast gather.json --host)
shmem_add_run(exchange.bad-size STATUS 2 SAYS "size needs a whole number"
              COMMAND exchange all2all all2all.json --size 1x)
