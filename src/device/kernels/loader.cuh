// Loading the library's kernels ahead, since a first launch can deadlock against a spinning kernel.
#ifndef SHMEMI_LOADER_CUH
#define SHMEMI_LOADER_CUH

namespace shmemi
{

struct Loader {
    cudaError_t error = cudaSuccess; // the first
    cudaFuncAttributes attributes{}; // of the last kernel

    template <class Kernel> cudaFunction_t load(Kernel *kernel)
    {
        cudaFunction_t function = nullptr;
        if (error == cudaSuccess) // asking for them loads it
            error = cudaFuncGetAttributes(&attributes, (const void *)kernel);
        if (error == cudaSuccess)
            error = cudaGetFuncBySymbol(&function, (const void *)kernel);
        return function;
    }

    const char *failure() const
    {
        return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
    }
};

} // namespace shmemi

#endif
