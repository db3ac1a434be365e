foreach(name binding blocked_host bounds buffers bursts ending flood full_gpu host_calls huge
             launch memory misuse ordering progress streams transfers)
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
foreach(name amo_helper staging_stall)
  add_executable(gpu_${name} ${name}.c)
  target_include_directories(gpu_${name} PRIVATE ..)
  target_include_directories(gpu_${name} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_link_libraries(gpu_${name} PRIVATE shmem_core)
endforeach()
add_library(shmem_as_if_linked SHARED as_if_linked.c $<TARGET_OBJECTS:shmem_wrappers>)
target_link_libraries(shmem_as_if_linked PRIVATE -Wl,--whole-archive shmem_core -Wl,--no-whole-archive)
target_link_options(shmem_as_if_linked PRIVATE LINKER:--wrap=shmemi_find_links LINKER:-z,nodelete
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
set_target_properties(shmem_as_if_linked PROPERTIES OUTPUT_NAME shmem SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY as_if_linked)
set(AS_IF_LINKED LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/as_if_linked)
shmem_test_program(gpu_links links.cu)
shmem_add_run(gpu.links GPU PES 5 COMMAND gpu_links ENV ${AS_IF_LINKED})

shmem_add_run(gpu.amo-helper GPU COMMAND gpu_amo_helper)
shmem_add_run(gpu.staging-stall GPU COMMAND gpu_staging_stall STATUS fails ONCE
              SAYS "staging GPU memory: no progress for 1 s" ENV CUDA_DEVICE_MAX_CONNECTIONS=1)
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
# Beside another job's kernels, each of their many calls would wait for a time slice.
set(bursts gpu_bursts transfers atomics order)
set(served SAYS "the persistent kernel ran [0-9]{4,} commands" ENV SHMEM_DEBUG=1)
shmem_add_run(gpu.bursts GPU ALONE PES 2 COMMAND ${bursts} room ${served})
shmem_add_run(gpu.bursts.alone GPU ALONE COMMAND ${bursts} room ${served})
# The kernel then often leaves just as a call comes.
shmem_add_run(gpu.bursts.brief GPU ALONE PES 2 COMMAND gpu_bursts transfers order
              ${served} SHMEM_LINGER=0.000012)
shmem_add_run(gpu.bursts.off GPU ALONE PES 2 COMMAND ${bursts} ENV SHMEM_LINGER=0)
shmem_add_run(gpu.bursts.beside GPU ALONE PES 2 COMMAND gpu_bursts beside)
shmem_add_test(gpu.again GPU COMMAND gpu_binding again ENV SHMEM_SYMMETRIC_SIZE=40m PES 2 PATHS tcp1)
shmem_add_test(gpu.return GPU COMMAND gpu_binding return PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.reset GPU COMMAND gpu_binding reset PES 2 PATHS tcp1)
shmem_add_test(gpu.reset.finalize GPU COMMAND gpu_binding reset finalize PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.reset.reuse GPU COMMAND gpu_binding reset reuse PES 2 PATHS mapped)
foreach(status 0 9)
  shmem_add_test(gpu.global-exit-${status} GPU QUIET COMMAND gpu_ending ${status} STATUS ${status}
                 PES 2 PATHS mapped tcp1)
endforeach()
# Under MPS a peer's end would end the caller's kernel too.
set(unshared ENV CAUSEWAY_MPS=off SHMEM_TIMEOUT=5 PES 2)
foreach(kernel waits polls)
  shmem_add_run(gpu.global-exit.handler.${kernel} GPU ONCE COMMAND gpu_ending 0 frees ${kernel}
                SAYS "the exit handlers are cut short" ${unshared})
endforeach()
foreach(handler idle saves releases)
  shmem_add_run(gpu.global-exit.handler.${handler} GPU QUIET COMMAND gpu_ending 0 ${handler}
                SAYS "the handler has finished" ${unshared})
endforeach()
shmem_add_run(gpu.global-exit.handler.saves.tcp1 GPU QUIET COMMAND gpu_ending 0 saves
              SAYS "the handler has finished" ${unshared} ENV SHMEM_PEER_GROUP=1 UCX_TLS=tcp,self)
shmem_add_run(gpu.global-exit.handler.joins GPU ONCE COMMAND gpu_ending 0 joins
              SAYS "the exit handlers are cut short: they wait" ${unshared})
shmem_add_run(gpu.global-exit.handler.failure GPU QUIET COMMAND gpu_ending 9 frees STATUS 9
              ${unshared})
shmem_add_test(gpu.free GPU ALONE COMMAND gpu_memory free PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.graph-allocation GPU COMMAND gpu_memory graph PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.in-place GPU COMMAND host_in_place ENV SHMEM_DEFAULT_HEAP=device
               PES 3 PATHS mapped tcp2)
shmem_add_test(gpu.not-a-number GPU COMMAND host_not_a_number auto ENV SHMEM_DEFAULT_HEAP=device
               PES 3 PATHS mapped)
shmem_add_test(gpu.unbound GPU COMMAND gpu_binding unbound ENV SHMEM_DEFAULT_HEAP=host
               PES 3 PATHS tcp2)

set(impatient SHMEM_TIMEOUT=10)
shmem_add_test(gpu.streams GPU COMMAND gpu_streams ENV ${impatient} PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.busy-host GPU COMMAND gpu_progress busy-host ENV ${impatient}
               PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.busy-host.one-queue GPU COMMAND gpu_progress busy-host
               ENV ${impatient} CUDA_DEVICE_MAX_CONNECTIONS=1 PES 2 PATHS tcp1)
shmem_add_run(gpu.first-staging GPU PES 2 COMMAND gpu_progress first-staging ENV ${impatient})
shmem_add_run(gpu.first-staging.no-mps GPU PES 2 COMMAND gpu_progress first-staging
              ENV ${impatient} CAUSEWAY_MPS=off)
# These settings leave CUDA no code for the GPU, as a build for another one does.
shmem_add_run(gpu.no-machine-code GPU STATUS fails SAYS "build it with -DCMAKE_CUDA_ARCHITECTURES="
              COMMAND gpu_progress first-staging ENV CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1)
shmem_add_test(gpu.turns GPU COMMAND gpu_progress turns ENV CAUSEWAY_MPS=off
               PES 4 PATHS mapped tcp1)
shmem_add_run(gpu.launch.alone GPU COMMAND gpu_launch ENV ${impatient})
shmem_add_test(gpu.launch GPU COMMAND gpu_launch ENV ${impatient} PES 2 PATHS mapped tcp1)
shmem_add_test(gpu.buffers GPU COMMAND gpu_buffers ENV ${impatient} PES 2 PATHS mapped tcp1)

foreach(name buffers transfers)
  shmem_add_run(gpu.direct.${name} GPU ALONE SAYS "the network uses GPU memory directly"
                COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-cuda-ucx oshrun -n 2
                        $<TARGET_FILE:gpu_${name}>
                ENV ${impatient} SHMEM_GPU_DIRECT=on SHMEM_DEBUG=1 SHMEM_PEER_GROUP=1
                    UCX_TLS=tcp,self,cuda_copy)
endforeach()
shmem_add_run(gpu.direct.off GPU SAYS "the network stages GPU memory"
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-cuda-ucx oshrun -n 2
                      $<TARGET_FILE:gpu_transfers>
              ENV ${impatient} SHMEM_DEBUG=1 SHMEM_PEER_GROUP=1)
shmem_add_run(gpu.direct.refused GPU COMMAND example_shift STATUS fails ONCE
              SAYS "SHMEM_GPU_DIRECT is on, but .*(lacks cuda_copy|RDMA). set it to auto or off"
              ENV SHMEM_GPU_DIRECT=on UCX_TLS=tcp,self)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvrtc)
  set(module ${CMAKE_CURRENT_SOURCE_DIR}/module_kernel.cu)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/module_kernel.sm_90.cubin)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${module} DEPFILE ${cubin}.d
                     COMMAND ${CMAKE_CUDA_COMPILER} -cubin -arch=sm_90 -MD -MF ${cubin}.d
                             -I${PROJECT_SOURCE_DIR}/include ${module} -o ${cubin})
  shmem_test_program(gpu_modules modules.cu ${cubin})
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  target_compile_definitions(gpu_modules PRIVATE
    MODULE_SOURCE="${module}" MODULE_CUBIN="${cubin}"
    OUR_HEADERS="${PROJECT_SOURCE_DIR}/include" CUDA_HEADERS="${cuda_headers}")
  # That target brings in the driver, without which the program must still start.
  target_link_options(gpu_modules PRIVATE LINKER:--as-needed)
  target_link_libraries(gpu_modules PRIVATE CUDA::nvrtc)
  # NVRTC opens its builtins by name, which only the older kind of rpath helps it find.
  target_link_options(gpu_modules PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(gpu_modules PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  shmem_add_run(nvrtc COMMAND gpu_modules compile)
  shmem_add_test(gpu.modules GPU COMMAND gpu_modules run ENV ${impatient} PES 2 PATHS mapped tcp1)
endif()

# The host's tests again, on the device heap.
foreach(name atomics contexts signals strided teams waits)
  shmem_add_test(gpu.${name} GPU COMMAND host_${name} ENV SHMEM_DEFAULT_HEAP=device
                 PES 2 PATHS mapped tcp1)
endforeach()
shmem_add_test(gpu.extensions GPU COMMAND host_extensions ENV SHMEM_DEFAULT_HEAP=device
               PES 2 PATHS tcp1)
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
kernel_refuses(not-symmetric "shmemx_putmem_block .* is not symmetric" ONCE PES 2)
kernel_refuses(past-heap "shmemx_putmem_block .* past the end of the device heap" ONCE)
kernel_refuses(absent "shmem_barrier_all .GPU block .*the matching call of PE 1" ONCE PES 2
               ENV SHMEM_TIMEOUT=4)
kernel_refuses(signal-as-comparison "shmem_signal_wait_until .GPU .*: 16 is not a comparison" ONCE)
kernel_refuses(comparison-as-signal "putmem_signal_warp .GPU .*: 1 is not a signal operation" ONCE)
kernel_refuses(misaligned "shmem_long_atomic_add .GPU .*04 is not aligned to its 8 bytes" ONCE)
kernel_refuses(stride "shmemx_int_ibput_block .GPU .*: stride 2 is below .* at least 3" ONCE)
kernel_refuses(flag "shmemx_packet_put .GPU .*: the flag is 0" ONCE)
kernel_refuses(host-packets "shmemx_packet_put .GPU .*: the packets at .* are in host memory" ONCE)
kernel_refuses(bulk-global "shmemx_putmem_bulk .GPU .*: the buffer of 2048 bytes .* shared memory" ONCE)
kernel_refuses(bulk-small "shmemx_putmem_bulk .GPU .*: the buffer of 1023 bytes .* pass 1024" ONCE)
kernel_refuses(bulk-overrun "shmemx_putmem_bulk .GPU .*: the buffer of 2048 bytes" ONCE)
kernel_refuses(dead-team "shmem_team_my_pe .GPU .* is not the handle of a live team" ONCE)

function(kernel_times_out case call block thread awaited)
  kernel_refuses(endless-${case} "PE 0: ${call} .GPU block ${block}, thread ${thread}.: \
no progress for 1 s .* waiting for ${awaited}$" ONCE ENV SHMEM_TIMEOUT=1)
endfunction()

kernel_times_out(wait shmem_int_wait_until 2 5
                 "a change at 0x[0-9a-f]+04, which holds -5 and should be < -7")
kernel_times_out(packet shmemx_packet_recv 0 0
                 "a packet's flag at 0x[0-9a-f]+10, which holds 3 and should be == 4")
kernel_times_out(stream shmemx_signal_wait_until_on_stream 0 0
                 "a change at 0x[0-9a-f]+08, which holds 6 and should be >= 18446744073709551615")
kernel_times_out(grid shmemx_grid_sync 1 0 "the grid's other blocks, which must all be resident")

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

# The counts are one compiler's.
if(CMAKE_CUDA_COMPILER_VERSION MATCHES "^13\\.0\\.")
  set(architectures 80 90 100)
endif()
foreach(architecture ${architectures})
  set(compile ${CMAKE_CURRENT_SOURCE_DIR}/registers ${CMAKE_CUDA_COMPILER} -arch=sm_${architecture})
  set(source -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/registers.cu)
  shmem_add_run(registers.sm_${architecture}.rdc COMMAND ${compile} -rdc=true ${source})
  shmem_add_run(registers.sm_${architecture} COMMAND ${compile} -rdc=false ${source})
endforeach()
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  set(compile ${CMAKE_CURRENT_SOURCE_DIR}/architectures ${CMAKE_CUDA_COMPILER})
  file(GLOB library_kernels ${PROJECT_SOURCE_DIR}/src/device/kernels/*.cu)
  foreach(target sm_80 sm_100 sm_120)
    shmem_add_run(architectures.${target}
                  COMMAND ${compile} ${target} ${PROJECT_SOURCE_DIR} ${library_kernels})
  endforeach()
  shmem_add_run(architectures.sm_120.headers
                COMMAND ${compile} sm_120 ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/registers.cu)
endif()
# These take minutes, and CI gives them only the time that other tests leave.
get_directory_property(compiling TESTS)
list(FILTER compiling INCLUDE REGEX "^(registers|architectures)\\.")
set_property(TEST ${compiling} PROPERTY TIMEOUT 1200)
add_subdirectory(kernels)
add_subdirectory(registration)

shmem_add_test(gpu.host-collectives GPU COMMAND host_collectives 8 auto flat
               ENV SHMEM_DEFAULT_HEAP=device PES 3 PATHS mapped)
shmem_add_test(gpu.host-collectives GPU COMMAND host_collectives 16 auto rabenseifner
               ENV SHMEM_DEFAULT_HEAP=device PES 4 PATHS tcp1 tcp2)
shmem_add_test(gpu.host-collectives GPU COMMAND host_collectives 32 auto
               ENV SHMEM_DEFAULT_HEAP=device PES 2 8 PATHS mapped)
add_subdirectory(collectives)
