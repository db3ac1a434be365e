target_sources(shmem_base PRIVATE cuda/constructors.c cuda/units.c copy/proxy.c)

# These reach CUDA only through the driver's table and the kernel loader, so tests/mock runs them.
set(on_driver cuda/driver.c cuda/context.c cuda/discover.c cuda/vmm.c cuda/modules.c cuda/pin.c
              cuda/resident.c cuda/nvml.c cuda/nvtx.c kernels/turns.c kernels/launch.c
              kernels/launch_coll.c gpu.c)
set(state_machines copy/staging.c copy/amo_queue.c copy/branches.c copy/host_copy.c copy/persistent.c)
foreach(files on_driver state_machines)
  list(TRANSFORM ${files} PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
endforeach()
set_property(GLOBAL PROPERTY SHMEM_ON_DRIVER ${on_driver})
set_property(GLOBAL PROPERTY SHMEM_STATE_MACHINES ${state_machines})

if(SHMEM_HAVE_CUDA)
  target_sources(shmem_core PRIVATE ${on_driver} ${state_machines} cuda/libcuda.c kernels/load.c
    kernels/rma.cu kernels/exchange.cu kernels/message.cu kernels/integers.cu kernels/floats.cu
    kernels/rmsnorm.cu kernels/persistent.cu kernels/plan.cu)
  target_include_directories(shmem_core SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
else()
  target_sources(shmem_core PRIVATE absent.c)
endif()
