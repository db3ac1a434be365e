// This translation unit's copy of the state, and its registration with the library.
#ifndef SHMEMI_UNIT_CUH
#define SHMEMI_UNIT_CUH

#include "../detail/state.h"

#ifndef SHMEMI_INTERNAL_UNIT
#define SHMEMI_INTERNAL_UNIT false
#endif

#define SHMEMI_FAST static __device__ __forceinline__
// Rare paths stay out of line, where they cost the caller neither code nor registers.
#define SHMEMI_RARE static __device__ __noinline__ __attribute__((unused))

// Outside the namespace, so that it keeps this name in a module.
#ifdef __CUDACC_RTC__
__constant__ shmemi_device_state SHMEMI_STATE_SYMBOL;
#else
static __constant__ shmemi_device_state SHMEMI_STATE_SYMBOL;
#endif

namespace shmemi
{

SHMEMI_FAST const shmemi_device_state &state()
{
    return SHMEMI_STATE_SYMBOL;
}

#ifndef __CUDACC_RTC__
static const char *upload_state(const shmemi_unit *, const shmemi_device_state *values,
                                void *stream)
{
    cudaError_t error = cudaMemcpyToSymbolAsync(SHMEMI_STATE_SYMBOL, values, sizeof *values, 0,
                                                cudaMemcpyHostToDevice, (cudaStream_t)stream);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

// The linker merges this class across units, so all that is a unit's own is passed in.
class Registration
{
  public:
    explicit Registration(shmemi_unit own) : unit(own) { shmemi_register_unit(&unit); }
    ~Registration() { shmemi_unregister_unit(&unit); }

  private:
    shmemi_unit unit;
};

static Registration registration({SHMEMI_DEVICE_ABI, SHMEMI_VERSION_STRING, SHMEMI_INTERNAL_UNIT,
                                  upload_state, nullptr});
#endif

} // namespace shmemi

#endif
