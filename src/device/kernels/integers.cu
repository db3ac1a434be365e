// The kernels that reduce integers.
#include "device/kernels/reducing.cuh"

void shmemi_list_integer_kernels(const void **symbols)
{
    using namespace shmemi;
    for (int sign : {1, -1}) {
        list_reduction<uint8_t>(symbols, sign * 1);
        list_reduction<uint16_t>(symbols, sign * 2);
        list_reduction<uint32_t>(symbols, sign * 4);
        list_reduction<uint64_t>(symbols, sign * 8);
    }
}
