# The library's code, also for shmem-info and the unit tests, which reach its hidden functions.
add_library(shmem_core STATIC
  common/deadline.c
  common/log.c
  common/settings.c
  device/cuda/constructors.c
  device/copy/proxy.c
  device/cuda/units.c
  host/coll/active_set.c
  host/heap/allocator.c
  host/rma/atomic.c
  host/team/barrier.c
  host/rma/registration.c
  host/node/modex.c
  host/team/context.c
  host/rma/control_rma.c
  host/heap/device_heap.c
  host/coll/exchange.c
  host/progress/exit.c
  host/node/peers.c
  host/heap/holes.c
  host/heap/host_heap.c
  host/api/init.c
  host/node/debug.c
  host/api/global_exit.c
  host/node/locality.c
  host/rma/lock.c
  host/heap/malloc.c
  host/team/matching.c
  host/node/memory_limit.c
  host/job/check.c
  host/api/nvshmem.c
  host/job/profile.c
  host/rma/order.c
  host/coll/pe_set.c
  host/node/placement.c
  host/progress/progress.c
  host/job/query.c
  host/heap/reclaim.c
  host/coll/reduce.c
  host/coll/reducers.c
  host/rma/rma.c
  host/coll/reduce_flat.c
  host/heap/statics.c
  host/coll/steps.c
  host/rma/stream.c
  host/coll/stream_coll.c
  host/rma/strided.c
  host/heap/symmetric_buffers.c
  host/team/team.c
  host/rma/transfer.c
  host/coll/alltoallv.c
  host/api/user_kernels.c
  host/team/work_area.c
  host/progress/wait.c
  host/rma/wait_until.c
  transport/ucx/apply.c
  transport/ucx/channel.c
  transport/ucx/context.c
  transport/ucx/direct.c
  transport/ucx/inbound.c
  transport/ucx/keys.c
  transport/ucx/landing.c
  transport/ucx/ep.c
  transport/ucx/message.c
  transport/ucx/outbound.c
  transport/ucx/registry.c
  transport/ucx/signals.c)

if(SHMEM_HAVE_CUDA)
  target_sources(shmem_core PRIVATE
    device/cuda/pin.c
    device/cuda/vmm.c
    device/kernels/coll.cu
    device/kernels/launch_coll.c
    device/copy/persistent.c
    device/kernels/persistent.cu
    device/cuda/discover.c
    device/cuda/driver.c
    device/gpu.c
    device/copy/host_copy.c
    device/copy/amo_queue.c
    device/kernels/rma.cu
    device/kernels/launch.c
    device/cuda/modules.c
    device/cuda/nvtx.c
    device/copy/staging.c
    device/kernels/turns.c)
  target_include_directories(shmem_core SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
else()
  target_sources(shmem_core PRIVATE device/absent.c)
endif()

target_include_directories(shmem_core PUBLIC . ../include)
target_link_libraries(shmem_core PUBLIC PkgConfig::SHMEM_UCX PkgConfig::SHMEM_PMIX
                                        PkgConfig::SHMEM_HWLOC Threads::Threads ${CMAKE_DL_LIBS})

add_library(shmem SHARED host/api/wrappers.c)
add_library(shmem::shmem ALIAS shmem)
target_include_directories(shmem INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:include>)
target_link_libraries(shmem PRIVATE -Wl,--whole-archive shmem_core -Wl,--no-whole-archive)
# It is never unloaded, because its exit handler and its thread outlive a dlclose.
target_link_options(shmem PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                  LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(shmem PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(shmem shmem_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden)

add_executable(shmem-info tools/shmem-info.c)
target_link_libraries(shmem-info PRIVATE shmem_core)
set_target_properties(shmem-info PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(bootstrap)
add_subdirectory(plans)
