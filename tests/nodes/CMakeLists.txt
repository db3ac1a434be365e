# Nodes of several GPUs, by the stand-in of pretend.h: on the mock driver, and on a real GPU.
if(NOT TARGET mock_device)
  return()
endif()

# A copy of the library in a folder of that name, in which the linker replaces some functions.
function(add_pretending_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;WRAPS;LINKS")
  add_library(${folder} SHARED pretend_driver.c pretend_nvml.c ${arg_SOURCES}
                               $<TARGET_OBJECTS:shmem_wrappers>)
  target_include_directories(${folder} SYSTEM PRIVATE ${SHMEM_CUDA_HEADERS})
  target_link_libraries(${folder} PRIVATE ${arg_LINKS})
  foreach(name shmemi_driver_load shmemi_group_share shmemi_open_devices dlopen dlsym ${arg_WRAPS})
    target_link_options(${folder} PRIVATE LINKER:--wrap=${name})
  endforeach()
  target_link_options(${folder} PRIVATE LINKER:-z,nodelete
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
  set_target_properties(${folder} PROPERTIES OUTPUT_NAME shmem SOVERSION ${PROJECT_VERSION_MAJOR}
                        LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

shmem_test_program(nodes_decisions decisions.c)
set(refused "GPU of PE . on this node cannot be mapped .*cuMemSetAccess")

# The same on the mock and on a GPU. The rest of the arguments go to shmem_add_run.
function(decide prefix library)
  macro(node name state)
    cmake_parse_arguments(each "" "" "ENV" ${ARGN})
    shmem_add_run(${prefix}.${name} PES 4 ${flags} COMMAND nodes_decisions ${each_UNPARSED_ARGUMENTS}
                  ENV TEST_NODE=${state} SHMEM_DEFAULT_HEAP=device ${settings} ${each_ENV}
                      LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${library})
  endmacro()
  cmake_parse_arguments(PARSE_ARGV 2 arg "GPU" "" "ENV")
  set(settings ${arg_ENV})
  if(arg_GPU)
    set(flags GPU)
  endif()
  node(switch switch,no-mps QUIET)
  node(hidden bridged,hidden SAYS "PE 2: .*to PE 3: NVLink at 300 GB/s, with at" ENV SHMEM_DEBUG=1)
  node(no-nvml switch,hidden,no-nvml ONCE SAYS "does not list the GPU of PE 1, and libnvidia-ml")
  node(pcie pcie QUIET)
  node(islands islands ONCE SAYS "${refused}.*nvidia-smi topo")
  node(islands.early islands early SAYS "call shmemx_device_init before")
  node(chain chain ONCE SAYS "${refused}")
  node(isolated isolated,hidden ONCE SAYS "${refused}.*--gpus-per-node")
  node(unmapped pcie QUIET ENV SHMEM_GPU_PEER_GROUP=2)
  node(lossy lossy ONCE SAYS "GPU of PE 1 is mapped, but .*IOMMU")
  node(exclusive pcie,exclusive ONCE SAYS "allows only one context")
  node(first switch,first ONCE SAYS "4 PEs share one GPU, .* only 1 of this node's 8")
endfunction()

add_pretending_library(on_mock SOURCES pretend_card.c LINKS mock_device shmem_base
                       WRAPS ucp_context_query uct_md_query ucp_mem_map ucp_put_nbx ucp_get_nbx)
decide(mock.node on_mock ENV CAUSEWAY_MPS=off)
set(on_mock SHMEM_DEFAULT_HEAP=device CAUSEWAY_MPS=off
            LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/on_mock)
shmem_add_test(mock.node.pieces COMMAND host_transfers PES 3 PATHS tcp1
               ENV ${on_mock} TEST_NODE=switch,rdma SHMEM_GPU_DIRECT=off)
shmem_add_run(mock.node.collectives PES 4 COMMAND host_collectives 32 auto
              ENV ${on_mock} TEST_NODE=islands)

# Without RDMA only "on" goes direct. tests/verbs has "auto".
set(direct PES 2 PATHS tcp1 COMMAND host_transfers ENV ${on_mock} TEST_NODE=switch SHMEM_GPU_DIRECT=on)
shmem_add_test(mock.direct ${direct} TEST_CARD=direct QUIET)
shmem_add_test(mock.direct.small-bar ${direct} TEST_CARD=direct,small-bar SAYS "that part of the device")
shmem_add_test(mock.direct.refusing ${direct} TEST_CARD=direct,refusing STATUS fails ONCE
               SAYS "is on, but UCX cannot register 2097152 bytes of GPU memory: Input/output")
shmem_add_test(mock.direct.lossy ${direct} TEST_CARD=direct,lossy STATUS fails ONCE
               SAYS "is on, but a trial put to PE 0 came back wrong")

if(NOT SHMEM_HAVE_CUDA)
  return()
endif()
add_pretending_library(on_gpu LINKS -Wl,--whole-archive shmem_core -Wl,--no-whole-archive)
decide(gpu.node on_gpu GPU)
shmem_test_program(nodes_peer_atomics peer_atomics.cu)
shmem_test_program(nodes_second_context second_context.cu)
shmem_add_run(gpu.second-context GPU ALONE PES 1 COMMAND nodes_second_context)

set(on_gpu SHMEM_TIMEOUT=20 LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/on_gpu)
foreach(state switch,no-mps switch,hidden pcie bridged islands chain isolated lossy
              pcie,exclusive)
  string(REPLACE , - name ${state})
  set(on_node GPU PES 4 ENV ${on_gpu} TEST_NODE=${state} COMMAND)
  shmem_add_run(gpu.on-${name}.atomics ${on_node} nodes_peer_atomics)
  shmem_add_run(gpu.on-${name}.calls ${on_node} gpu_calls atomics signal-ops put-signal counter)
  shmem_add_run(gpu.on-${name}.transfers ${on_node} gpu_transfers)
  shmem_add_run(gpu.on-${name}.check ${on_node} shmem-check --seconds 3)
  shmem_add_run(gpu.on-${name}.plans ${on_node} gpu_plans)
  shmem_add_run(gpu.on-${name}.ordering ${on_node} gpu_ordering)
  shmem_add_run(gpu.on-${name}.collectives ${on_node} gpu_collectives streams scopes)
endforeach()
shmem_add_run(gpu.on-islands.same-bits GPU PES 4 COMMAND gpu_frameworks same-bits messages
              ENV ${on_gpu} TEST_NODE=islands)
shmem_add_test(gpu.on-isolated.collectives GPU PES 4 PATHS tcp2 COMMAND gpu_collectives streams
               ENV ${on_gpu} TEST_NODE=isolated)
shmem_add_test(gpu.on-rdma.transfers GPU PES 2 PATHS tcp1 COMMAND gpu_transfers
               ENV ${on_gpu} TEST_NODE=switch,rdma SHMEM_GPU_DIRECT=off)
