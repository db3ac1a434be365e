// A collective under test, and one call of it.
#ifndef TEST_TRIAL_CUH
#define TEST_TRIAL_CUH

#include "numbers.cuh"

const int MOST_PES = 8, DEST_STRIDE = 3, SOURCE_STRIDE = 2;

enum Shape {
    SHIFT, // a team sync, a put to the next rank, and a team barrier
    BROADCAST,
    FCOLLECT,
    ALLTOALL,
    ALLTOALLS,
    SCATTER,
    GATHER,
    COLLECT,
    ALLTOALLV,
    SCATTERV,
    GATHERV,
    REDUCE,
    REDUCE_ROOT,
    REDUCE_SCATTER,
    INSCAN,
    EXSCAN
};

struct Trial;

struct Collective {
    const char *name;
    Shape shape;
    Type type;
    Operator op = SUM;
    void (*start)(const Trial &trial) = nullptr;
    size_t most_bytes = 0;       // of either buffer, in reasonable time
    const char *scope = nullptr; // null outside kernels
};

using Collectives = std::vector<Collective>;

// In GPU memory.
struct Extras {
    unsigned replay;
    int status;
    size_t send_counts[MOST_PES], recv_counts[MOST_PES];
};

struct Trial : Collective {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    int rank = 0, size = 0, root = 0;
    byte *dest = nullptr, *source = nullptr;
    size_t count = 0;    // the most of any run, where they are uneven
    size_t capacity = 0; // of dest, in elements
    int times = 1;       // how often a kernel makes the call
    unsigned salt = 0, replay = 0, late_us = 0;
    Extras *extras = nullptr;
    cudaStream_t stream = nullptr;

    __host__ __device__ bool has_counts() const { return shape >= ALLTOALLV && shape <= GATHERV; }

    __host__ __device__ size_t run_length(int from, int to) const
    {
        if ((shape == SCATTERV && from != root) || (shape == GATHERV && to != root))
            return 0;
        uint64_t place = shape == COLLECT ? from : (replay * MOST_PES + from) * MOST_PES + to;
        uint64_t random = scramble((uint64_t)salt << 32 | place);
        return random % 4 == 0 ? 0 : random % 4 == 1 ? count : random / 4 % (count + 1);
    }

    __host__ __device__ int next_pe() const
    {
        return shmem_team_translate_pe(team, (rank + 1) % size, SHMEM_TEAM_WORLD);
    }
};

const size_t MOST_STREAM_BYTES = 4 * MIB;

template <class Scope>
static Collective in_scope(Collective collective, void (*start)(const Trial &))
{
    bool thread = std::is_same_v<Scope, ByThread>, warp = std::is_same_v<Scope, ByWarp>;
    collective.start = start;
    collective.most_bytes = thread ? 4 * KIB : warp ? 64 * KIB : 512 * KIB;
    collective.scope = thread ? "a thread" : warp ? "a warp" : "a block";
    return collective;
}

// Some blocks end in a short warp.
template <class Scope> static int threads_for(const Trial &trial)
{
    const int choices[] = {40, 256, 1024};
    return choices[std::is_same_v<Scope, ByBlock> ? scramble(trial.salt) % 3 : 0];
}

// Which of a block's threads make the call.
template <class Scope> __device__ bool takes_part(const Trial &trial)
{
    return std::is_same_v<Scope, ByThread> ? threadIdx.x == trial.salt % blockDim.x
           : std::is_same_v<Scope, ByWarp> ? threadIdx.x / 32 == (trial.salt % 4 == 0)
                                           : true;
}

Collectives calls_in_kernels();
Collectives users_reductions();

#endif
