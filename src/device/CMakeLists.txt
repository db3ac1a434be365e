target_sources(shmem_base PRIVATE cuda/constructors.c cuda/units.c copy/proxy.c)
if(NOT SHMEM_HAVE_CUDA)
  target_sources(shmem_core PRIVATE absent.c)
  return()
endif()

# From the bottom up.
target_sources(shmem_core PRIVATE
  cuda/driver.c cuda/libcuda.c cuda/context.c cuda/discover.c cuda/vmm.c cuda/modules.c cuda/pin.c
  cuda/resident.c cuda/nvtx.c
  kernels/rma.cu kernels/coll.cu kernels/persistent.cu kernels/plan.cu
  kernels/load.c kernels/turns.c kernels/launch.c kernels/launch_coll.c
  copy/staging.c copy/amo_queue.c copy/host_copy.c copy/persistent.c
  gpu.c)
target_include_directories(shmem_core SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
