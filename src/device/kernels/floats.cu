// The kernels that reduce floating-point numbers.
#include "device/kernels/reducing.cuh"

void shmemi_list_float_kernels(const void **symbols)
{
    using namespace shmemi;
    list_reduction<float>(symbols, SHMEMI_DTYPE_float);
    list_reduction<double>(symbols, SHMEMI_DTYPE_double);
    list_reduction<Half>(symbols, SHMEMI_DTYPE_half);
    list_reduction<Bfloat16>(symbols, SHMEMI_DTYPE_bfloat16);
    list_reduction<Complex<float>>(symbols, SHMEMI_DTYPE_complexf);
    list_reduction<Complex<double>>(symbols, SHMEMI_DTYPE_complexd);
}
