// How device functions are called. A kernel gets the registers of the hungriest code that it can
// reach, however rarely, and above 32 a multiprocessor holds fewer threads. So a call has a few
// inline instructions for its common case, and ends in an out-of-line function for all others.
#ifndef SHMEMI_CALLS_CUH
#define SHMEMI_CALLS_CUH

#ifndef SHMEMI_INTERNAL_UNIT
#define SHMEMI_INTERNAL_UNIT false
#endif

#define SHMEMI_FAST static __device__ __forceinline__

// An out-of-line function that follows the ABI saves the registers that it takes from its caller,
// so a kernel needs the larger of their two counts and not the sum. Arguments beyond 12 words cost
// more, as do values that the caller keeps beyond about as many. With -rdc every call follows the
// ABI, and CUDA 13 accepts a limit for a function. Without, there is no limit, only a function
// whose address is taken follows the ABI, and a kernel that reaches one such function gets all of
// them.
//
//   SHMEMI_RARE    Out of line. It must fit into 32 registers by itself, and begins with
//                  SHMEMI_USE_ABI of its own name.
//   SHMEMI_LARGE   For the slow parts of collectives that do not fit: out of line only under a
//                  limit. It begins with SHMEMI_KEEP_LIMIT, since a limit is lost if the compiler
//                  changes the parameters, which it cannot do once the address is taken.
//
// Inline code gives every variable a value. One that only some paths set holds its registers from
// the kernel's start, and so across every call.
#if defined(__CUDACC_RDC__) && defined(__local_maxnreg__)
#define SHMEMI_RARE static __device__ __noinline__ __local_maxnreg__(32) __attribute__((unused))
#define SHMEMI_LARGE SHMEMI_RARE
#define SHMEMI_KEEP_LIMIT(...) shmemi::take_address(__VA_ARGS__)
#else
#define SHMEMI_RARE static __device__ __noinline__ __attribute__((unused))
#define SHMEMI_LARGE SHMEMI_FAST
#define SHMEMI_KEEP_LIMIT(...)
#endif

// The library's own kernels have launch bounds, and gain from calls that are fitted to them.
#if defined(__CUDACC_RDC__) || SHMEMI_INTERNAL_UNIT
#define SHMEMI_USE_ABI(...) SHMEMI_KEEP_LIMIT(__VA_ARGS__)
#else
#define SHMEMI_USE_ABI(...) shmemi::take_address(__VA_ARGS__)
#endif

namespace shmemi
{

template <class Function> SHMEMI_FAST void take_address(Function *function)
{
#ifdef __CUDA_ARCH__
    asm volatile("" ::"l"(function));
#endif
}

// Keeps variables in local memory, and so out of registers. They are loaded again after each call
// and each ordered access.
SHMEMI_FAST void keep_in_memory() {}

template <class T, class... More> SHMEMI_FAST void keep_in_memory(T &variable, More &...more)
{
    asm volatile("" ::"l"(&variable) : "memory");
    keep_in_memory(more...);
}

// A parameter that refers to a caller's local variable. It takes one register where a reference
// takes two, and the caller need not keep it.
template <class T> class OnStack
{
  public:
    __device__ __forceinline__ OnStack(T &variable) : address(__cvta_generic_to_local(&variable)) {}
    __device__ __forceinline__ T &operator*() const
    {
        return *(T *)__cvta_local_to_generic(address);
    }

  private:
    unsigned address;
};

// Keeps what is computed from a value at the call. The compiler would otherwise move it ahead of
// the caller's loops, where it holds registers and is paid for by threads that never call.
SHMEMI_FAST int pinned(int value)
{
    asm volatile("" : "+r"(value));
    return value;
}

SHMEMI_FAST size_t pinned(size_t value)
{
    asm volatile("" : "+l"(value));
    return value;
}

template <class T> SHMEMI_FAST T *pinned(T *address)
{
    asm volatile("" : "+l"(address));
    return address;
}

// ptxas moves nothing across this instruction, whose empty mask triggers no event. Without it, it
// mixes a call's first instructions with the caller's last, which takes the registers of both. And
// it may use the first of several loads before it issues the others, which costs a round trip.
SHMEMI_FAST void set_apart()
{
    asm volatile("pmevent.mask 0;" ::: "memory");
}

} // namespace shmemi

#endif
