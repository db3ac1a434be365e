# The library's code, also for shmem-info and the unit tests, which reach its hidden functions.
add_library(shmem_core STATIC
  common/clock.c
  common/log.c
  common/settings.c
  device/constructors.c
  device/proxy.c
  device/units.c
  host/active_set.c
  host/allocator.c
  host/atomic.c
  host/barrier.c
  host/buffers.c
  host/card.c
  host/context.c
  host/control.c
  host/device_heap.c
  host/exchange.c
  host/exit.c
  host/group.c
  host/holes.c
  host/host_heap.c
  host/init.c
  host/introduce.c
  host/kernel_exit.c
  host/locality.c
  host/lock.c
  host/malloc.c
  host/matching.c
  host/memory_limit.c
  host/misuse.c
  host/nvshmem.c
  host/observe.c
  host/order.c
  host/party.c
  host/placement.c
  host/progress.c
  host/query.c
  host/reclaim.c
  host/reduce.c
  host/reducers.c
  host/rma.c
  host/slices.c
  host/statics.c
  host/steps.c
  host/stream.c
  host/stream_collectives.c
  host/strided.c
  host/symmetric_buffers.c
  host/team.c
  host/transfer.c
  host/uneven.c
  host/user_kernels.c
  host/view.c
  host/wait.c
  host/watch.c
  transport/ucx/apply.c
  transport/ucx/channel.c
  transport/ucx/context.c
  transport/ucx/direct.c
  transport/ucx/inbound.c
  transport/ucx/keys.c
  transport/ucx/landing.c
  transport/ucx/link.c
  transport/ucx/message.c
  transport/ucx/outbound.c
  transport/ucx/registry.c
  transport/ucx/signals.c)

if(SHMEM_HAVE_CUDA)
  target_sources(shmem_core PRIVATE
    device/buffers.c
    device/chunks.c
    device/collective_kernels.cu
    device/collectives.c
    device/courier.c
    device/courier_kernel.cu
    device/discover.c
    device/driver.c
    device/gpu.c
    device/host_copy.c
    device/inbox.c
    device/kernels.cu
    device/launch.c
    device/modules.c
    device/nvtx.c
    device/staging.c
    device/turns.c)
  target_include_directories(shmem_core SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
else()
  target_sources(shmem_core PRIVATE device/absent.c)
endif()

target_include_directories(shmem_core PUBLIC . ../include)
target_link_libraries(shmem_core PUBLIC PkgConfig::SHMEM_UCX PkgConfig::SHMEM_PMIX
                                        PkgConfig::SHMEM_HWLOC Threads::Threads ${CMAKE_DL_LIBS})

add_library(shmem SHARED host/wrappers.c)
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
