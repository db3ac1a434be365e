foreach(name binding blocked_host bounds flood full_gpu host_calls huge misuse ordering transfers)
  shmem_test_program(gpu_${name} ${name}.cu)
endforeach()
shmem_test_program(example_shift ${PROJECT_SOURCE_DIR}/examples/shift.cu)

shmem_add_test(gpu.shift GPU COMMAND example_shift PES 2 PATHS mapped tcp1)
shmem_add_run(gpu.shift.no-mps GPU PES 3 COMMAND example_shift ENV CAUSEWAY_MPS=off)
shmem_add_test(gpu.transfers GPU COMMAND gpu_transfers PES 1 2 3 4 PATHS mapped tcp1 shm2)
shmem_add_test(gpu.ordering GPU COMMAND gpu_ordering PES 3 PATHS ${every_path})
shmem_add_test(gpu.blocked-host GPU COMMAND gpu_blocked_host PES 2 PATHS mapped tcp1)
foreach(first 1 2 3)
  shmem_add_run(gpu.blocked-host.first-use-${first} GPU COMMAND gpu_blocked_host ${first})
endforeach()
shmem_add_test(gpu.blocked-host.one-queue GPU COMMAND gpu_blocked_host PES 2 PATHS tcp1
               ENV CUDA_DEVICE_MAX_CONNECTIONS=1)
shmem_add_test(gpu.flood GPU COMMAND gpu_flood PES 2 PATHS tcp1)
shmem_add_test(gpu.heap GPU COMMAND host_heap ENV SHMEM_DEFAULT_HEAP=device PES 3 PATHS mapped tcp2)
shmem_add_test(gpu.exhaustion GPU COMMAND host_exhaustion ENV SHMEM_DEFAULT_HEAP=device
               PES 2 PATHS mapped)
shmem_add_test(gpu.huge GPU ALONE COMMAND gpu_huge PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.full GPU COMMAND gpu_full_gpu PES 2 PATHS mapped tcp1)
shmem_add_run(gpu.full.alone GPU COMMAND gpu_full_gpu)
shmem_add_test(gpu.host-calls GPU COMMAND gpu_host_calls PES 2 PATHS mapped tcp1)
shmem_add_run(gpu.host-calls.alone GPU COMMAND gpu_host_calls)
shmem_add_run(gpu.host-calls.no-mps GPU PES 2 COMMAND gpu_host_calls ENV CAUSEWAY_MPS=off)
shmem_add_test(gpu.again GPU COMMAND gpu_binding again ENV SHMEM_SYMMETRIC_SIZE=40m PES 2 PATHS tcp1)
shmem_add_test(gpu.return GPU COMMAND gpu_binding return PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.reset GPU COMMAND gpu_binding reset PES 2 PATHS tcp1)
shmem_add_test(gpu.unbound GPU COMMAND gpu_binding unbound ENV SHMEM_DEFAULT_HEAP=host
               PES 3 PATHS tcp2)

# The host's tests again, on the device heap.
foreach(name atomics contexts signals strided teams waits)
  shmem_add_test(gpu.${name} GPU COMMAND host_${name} ENV SHMEM_DEFAULT_HEAP=device
                 PES 2 PATHS mapped tcp1)
endforeach()
shmem_add_test(gpu.locks GPU COMMAND host_locks ENV SHMEM_DEFAULT_HEAP=device
               PES 3 PATHS mapped tcp1)
shmem_add_test(gpu.threads GPU COMMAND host_threads own-contexts shared-context blocked locks
               ENV SHMEM_DEFAULT_HEAP=device PES 2 PATHS mapped tcp1)

shmem_add_run(gpu.bounds GPU COMMAND gpu_bounds)
shmem_add_run(gpu.sanitizer GPU COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sanitize $<TARGET_FILE:gpu_bounds>)

function(kernel_refuses case message)
  shmem_add_run(gpu.misuse.${case} GPU STATUS fails SAYS "${message}"
                COMMAND gpu_misuse ${case} ${ARGN})
endfunction()

kernel_refuses(unbound "shmem_barrier_all.*no GPU is bound")
kernel_refuses(pe "shmemx_putmem_block .GPU block .*PE 99 is out of range" ONCE PES 2)
kernel_refuses(not-symmetric "shmemx_putmem_block .* is not symmetric" ONCE)
kernel_refuses(past-heap "shmemx_putmem_block .* past the end of the device heap" ONCE)
kernel_refuses(absent "shmem_barrier_all .GPU block .*the matching call of PE 1" ONCE PES 2
               ENV SHMEM_TIMEOUT=4)
shmem_add_run(misuse.no-gpu PES 2 COMMAND example_shift STATUS fails ONCE ENV CUDA_VISIBLE_DEVICES=
              SAYS "shmem_malloc: this needs a GPU, but .*SHMEM_DEFAULT_HEAP=host")

foreach(unit first:OBJECT second:OBJECT library:SHARED plugin:MODULE)
  string(REPLACE ":" ";" unit ${unit})
  list(GET unit 0 name)
  list(GET unit 1 type)
  add_library(unit_${name} ${type} units/sender.cu)
  target_compile_definitions(unit_${name} PRIVATE SENDER=send_from_${name})
  target_include_directories(unit_${name} PRIVATE ..)
  target_link_libraries(unit_${name} PRIVATE shmem::shmem)
endforeach()
add_library(unit_starter SHARED units/starter.c)
target_include_directories(unit_starter PRIVATE ..)
target_link_libraries(unit_starter PRIVATE shmem::shmem)
shmem_test_program(gpu_units units/main.cu)
target_link_libraries(gpu_units PRIVATE unit_first unit_second unit_library unit_starter
                                        ${CMAKE_DL_LIBS})
shmem_add_test(gpu.units GPU COMMAND gpu_units $<TARGET_FILE:unit_plugin> PES 2 PATHS mapped tcp1)

foreach(architecture 80 90)
  shmem_add_run(registers.sm_${architecture}
                COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/registers ${CMAKE_CUDA_COMPILER}
                        -arch=sm_${architecture} -I${PROJECT_SOURCE_DIR}/include
                        ${CMAKE_CURRENT_SOURCE_DIR}/registers.cu)
endforeach()
