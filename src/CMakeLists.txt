# All that needs no CUDA toolkit.
add_library(shmem_base OBJECT common/daemon_thread.c common/deadline.c common/flush.c common/log.c
                              common/revocation.c common/settings.c common/thread.c)
target_include_directories(shmem_base PUBLIC . ../include)
target_link_libraries(shmem_base PUBLIC PkgConfig::SHMEM_UCX PkgConfig::SHMEM_PMIX
  PkgConfig::SHMEM_HWLOC PkgConfig::SHMEM_JANSSON Threads::Threads ${CMAKE_DL_LIBS})
add_library(shmem_wrappers OBJECT host/api/wrappers.c host/api/nvshmem.c)
target_link_libraries(shmem_wrappers PRIVATE shmem_base)

# With the device's code. Also for the tools and the unit tests, which reach hidden functions.
add_library(shmem_core STATIC)
target_link_libraries(shmem_core PUBLIC shmem_base)

add_library(shmem SHARED $<TARGET_OBJECTS:shmem_wrappers>)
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
set_target_properties(shmem shmem_base shmem_core shmem_wrappers PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden)

add_executable(shmem-info tools/shmem-info.c)
target_link_libraries(shmem-info PRIVATE shmem_core)
set_target_properties(shmem-info PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(bootstrap)
add_subdirectory(transport)
add_subdirectory(device)
add_subdirectory(host)
add_subdirectory(plans)
add_subdirectory(tools/check)
add_subdirectory(tools/status)
