// Making keys, and telling whether the right ones arrived.
#ifndef EXCHANGE_KEYS_HPP
#define EXCHANGE_KEYS_HPP

#include "exchange.hpp"

#include <shmem/extensions/allreduce.hpp>

#include <random>

inline std::vector<Key> random_keys(int seed, size_t count)
{
    std::mt19937_64 random(seed);
    std::vector<Key> keys(count);
    for (Key &key : keys)
        key = random();
    return keys;
}

// Of a set of keys, in any order. As they are random, a lost or repeated one changes the sum.
struct Digest {
    size_t count;
    Key sum;

    Digest operator+(const Digest &other) const { return {count + other.count, sum + other.sum}; }
};

// Collective. For each PE, what it owns of all PEs' keys.
inline std::vector<Digest> digests_by_owner(const std::vector<Key> &keys)
{
    std::vector<Digest> digests(shmem_n_pes());
    OwnerOf owner_of = {digests.size()};
    for (Key key : keys)
        digests[owner_of(key)] = digests[owner_of(key)] + Digest{1, key};
    shmemx_allreduce(SHMEM_TEAM_WORLD, digests, std::plus<>(), shmemx_commutative);
    return digests;
}

inline void verify_keys(const Key *keys, size_t count, int owner, Digest wanted)
{
    OwnerOf owner_of = {uint64_t(shmem_n_pes())};
    std::string whose = " keys of PE " + std::to_string(owner);
    if (count != wanted.count)
        fail("got " + std::to_string(count) + whose + ", not " + std::to_string(wanted.count));
    Key sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (owner_of(keys[i]) != owner)
            fail("number " + std::to_string(i) + " of the" + whose + " has another owner");
        sum += keys[i];
    }
    if (sum != wanted.sum)
        fail("some" + whose + " were lost or changed");
}

#endif
