// What the host's and the GPU's multisplit are held to.
#ifndef TEST_SPLITTING_HPP
#define TEST_SPLITTING_HPP

#include "check.h"

#include <algorithm>
#include <numeric>
#include <vector>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

// The targets are `lowest` and the `spread` - 1 after it.
struct Remainder {
    int spread, lowest;

    HOST_DEVICE int operator()(uint64_t key) const { return lowest + int(key % spread); }
};

inline std::vector<uint64_t> random_keys(size_t count, uint64_t salt)
{
    std::vector<uint64_t> keys(count);
    for (size_t i = 0; i < count; i++)
        keys[i] = scramble((test_seed() << 52) + (salt << 32) + i);
    return keys;
}

struct Split {
    std::vector<uint64_t> keys;
    std::vector<uint32_t> origins; // each key's index in the source
    std::vector<size_t> counts;
    int status;
};

inline Split split_by_sorting(const std::vector<uint64_t> &keys, int parts, Remainder target_of)
{
    auto run_of = [&](uint32_t i) {
        int target = target_of(keys[i]);
        return target >= 0 && target < parts ? target : parts;
    };
    Split split = {{}, std::vector<uint32_t>(keys.size()), std::vector<size_t>(parts), 0};
    std::iota(split.origins.begin(), split.origins.end(), 0);
    std::stable_sort(split.origins.begin(), split.origins.end(),
                     [&](uint32_t a, uint32_t b) { return run_of(a) < run_of(b); });
    for (uint32_t i : split.origins) {
        split.keys.push_back(keys[i]);
        if (run_of(i) < parts)
            split.counts[run_of(i)]++;
        else
            split.status = -1;
    }
    return split;
}

// Calls check(count, parts, target_of): for even targets, one target, and targets out of range.
template <class Check> void for_each_split(Check check)
{
    for (size_t count : {0, 1, 31, 32, 33, 1023, 1024, 1025, 40001})
        for (int parts : {1, 2, 7, 33, 300, 70000})
            check(count, parts, Remainder{parts, 0});
    check(5000, 8, Remainder{1, 7});
    check(5000, 8, Remainder{9, 0});
    check(5000, 8, Remainder{12, -2});
    check(100, 3, Remainder{1, INT32_MAX});
}

#endif
