# The C of src/device on a mock driver. It needs CUDA's headers, but no compiler, so the sanitizers'
# builds have it too.
find_path(SHMEM_CUDA_HEADERS nvtx3/nvToolsExt.h
          HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} PATHS /usr/local/cuda/include)
if(NOT EXISTS ${SHMEM_CUDA_HEADERS}/cuda.h)
  message(STATUS "Causeway: CUDA's headers are not found, so the mock driver is left out")
  return()
endif()

get_property(state_machines GLOBAL PROPERTY SHMEM_STATE_MACHINES)
get_property(on_driver GLOBAL PROPERTY SHMEM_ON_DRIVER)
set_source_files_properties(${state_machines} PROPERTIES COMPILE_OPTIONS -finstrument-functions)
add_library(mock_device OBJECT ${state_machines} ${on_driver}
                               driver.c kernels.c memory.c stream.c work.c)
target_include_directories(mock_device PUBLIC ..)
target_include_directories(mock_device SYSTEM PUBLIC ${SHMEM_CUDA_HEADERS})
target_link_libraries(mock_device PUBLIC shmem_base)

# The whole library, under its own name in a folder of its own.
add_library(mock_shmem SHARED $<TARGET_OBJECTS:shmem_wrappers>)
target_link_libraries(mock_shmem PRIVATE mock_device shmem_base)
set_target_properties(mock_shmem PROPERTIES OUTPUT_NAME shmem SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(mock_device PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

foreach(name amo_queue branches failures host_copy persistent staging)
  add_executable(mock_${name} test_${name}.c bench.c)
  target_link_libraries(mock_${name} PRIVATE mock_device shmem_base)
  target_link_options(mock_${name} PRIVATE LINKER:--wrap=clock_gettime)
  string(REPLACE _ - test ${name})
  shmem_add_run(mock.unit.${test} COMMAND mock_${name})
endforeach()
target_link_options(mock_branches PRIVATE LINKER:--wrap=shmemi_ask_about_capture
                    LINKER:--wrap=shmemi_set_capture_tips)

foreach(name binding domains exit gpus links set_up shares)
  add_executable(mock_${name} test_${name}.c $<TARGET_OBJECTS:shmem_wrappers>)
  target_link_libraries(mock_${name} PRIVATE mock_device shmem_base)
endforeach()
set(on_mock SHMEM_DEFAULT_HEAP=device CAUSEWAY_MPS=off)
foreach(node ISLAND=4 ISLAND=2 ISLAND=1 NO_ATOMICS=1)
  string(REGEX REPLACE [=_] - name ${node})
  string(TOLOWER ${name} name)
  shmem_add_run(mock.gpus.${name} PES 4 COMMAND mock_gpus ENV ${on_mock} MOCK_GPUS=4 MOCK_${node})
endforeach()
shmem_add_test(mock.binding COMMAND mock_binding ENV CAUSEWAY_MPS=off PES 3 PATHS mapped tcp2)
shmem_add_test(mock.domains COMMAND mock_domains ENV ${on_mock} PES 3 4 PATHS shm2)
shmem_add_test(mock.domains COMMAND mock_domains ENV ${on_mock} PES 5 PATHS shm3)
shmem_add_test(mock.exit QUIET COMMAND mock_exit SAYS "the handler has finished" ENV ${on_mock}
               PES 2 PATHS mapped tcp1)
shmem_add_run(mock.links PES 3 COMMAND mock_links ENV ${on_mock} MOCK_GPUS=3)
shmem_add_run(mock.set-up.report PES 2 COMMAND mock_set_up 2 ENV CAUSEWAY_MPS=off SHMEM_HANG_REPORT=1
              SAYS "PEs 0-1 have waited .* in shmem_malloc_with_hints for the set-up of the GPU")
shmem_add_run(mock.set-up.patience QUIET COMMAND mock_set_up 2 ENV SHMEM_TIMEOUT=1)
shmem_add_run(mock.shares PES 3 COMMAND mock_shares ENV CAUSEWAY_MPS=off)

# The host tests, on the device heap. If they found the real library, they would not pass without a
# GPU.
list(APPEND on_mock LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
foreach(name atomics contexts extensions heap in_place locks signals strided teams transfers waits)
  shmem_add_test(mock.${name} COMMAND host_${name} ENV ${on_mock} PES 3 PATHS mapped shm1 tcp2)
endforeach()
shmem_add_test(mock.collectives COMMAND host_collectives 32 auto flat rabenseifner ENV ${on_mock}
               PES 3 PATHS mapped shm1 tcp2)
shmem_add_test(mock.collectives COMMAND host_collectives 16 auto ENV ${on_mock} PES 4 PATHS shm2)
shmem_add_test(mock.threads COMMAND host_threads own-contexts shared-context blocked locks
               ENV ${on_mock} PES 2 PATHS mapped tcp1)
shmem_add_test(mock.atomics.no-mps COMMAND host_atomics ENV ${on_mock} MOCK_NO_MPS=1
               PES 2 PATHS mapped tcp1)
