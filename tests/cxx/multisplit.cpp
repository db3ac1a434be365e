// The host's multisplit against a stable sort, and as the input of an alltoallv.
#include "job.h"
#include "splitting.hpp"

#include <shmem/extensions/multisplit.hpp>

#include <string>

static void matches_a_sort(size_t count, int parts, Remainder target_of)
{
    std::vector<uint64_t> keys = random_keys(count, parts), dest(count);
    std::vector<uint32_t> indices(count), origins(count);
    std::vector<size_t> counts(parts, 99);
    std::iota(indices.begin(), indices.end(), 0);
    Split wanted = split_by_sorting(keys, parts, target_of);

    CHECK_EQ(shmemx_multisplit(dest.data(), counts.data(), keys.data(), count, parts, target_of),
             wanted.status);
    CHECK(dest == wanted.keys && counts == wanted.counts);

    dest.assign(count, 0);
    counts.assign(parts, 99);
    CHECK_EQ(shmemx_multisplit_pairs(dest.data(), origins.data(), counts.data(), keys.data(),
                                     indices.data(), count, parts, target_of),
             wanted.status);
    CHECK(dest == wanted.keys && origins == wanted.origins && counts == wanted.counts);
}

static void takes_any_key()
{
    std::vector<std::string> words = {"to", "a", "be", "I"}, dest(4);
    size_t counts[3];
    auto length = [](const std::string &word) { return word.size(); };
    CHECK_EQ(shmemx_multisplit(dest.data(), counts, words.data(), 4, 3, length), 0);
    CHECK((dest == std::vector<std::string>{"a", "I", "to", "be"}));
}

static void refuses_bad_arguments()
{
    int keys[4] = {0, 1, 0, 1}, dest[5] = {7, 7, 7, 7, 7}, values[4] = {};
    size_t counts[2];
    auto itself = [](int key) { return key; };
    CHECK_EQ(shmemx_multisplit(dest, counts, keys, 4, 0, itself), -1);
    CHECK_EQ(shmemx_multisplit(dest, nullptr, keys, 4, 2, itself), -1);
    CHECK_EQ(shmemx_multisplit<int>(nullptr, counts, keys, 4, 2, itself), -1);
    CHECK_EQ(shmemx_multisplit(keys + 1, counts, keys, 3, 2, itself), -1);
    CHECK_EQ(shmemx_multisplit_pairs(dest, values, counts, keys, values, 4, 2, itself), -1);
    CHECK_EQ(dest[0], 7);

    // It would be in range if it were cut to 32 bits.
    CHECK_EQ(shmemx_multisplit(dest, counts, keys, 4, 2, [](int) { return 1LL << 32; }), -1);
    auto fickle = [calls = 0](int) mutable { return calls++ < 4 ? 0 : 1; };
    CHECK_EQ(shmemx_multisplit(dest, counts, keys, 4, 2, fickle), -1);
    CHECK_EQ(dest[4], 7);
}

static void feeds_an_alltoallv()
{
    const size_t count = 10000;
    int me = shmem_my_pe(), pes = shmem_n_pes();
    Remainder owner = {pes, 0};
    auto runs = static_cast<uint64_t *>(symmetric(count * sizeof(uint64_t), 0));
    std::vector<size_t> counts(pes);
    std::vector<uint64_t> wanted;
    for (int pe = 0; pe < pes; pe++)
        for (uint64_t key : random_keys(count, pe))
            if (owner(key) == me)
                wanted.push_back(key);

    std::vector<uint64_t> keys = random_keys(count, me), received(wanted.size());
    CHECK_EQ(shmemx_multisplit(runs, counts.data(), keys.data(), count, pes, owner), 0);
    CHECK_EQ(shmemx_alltoallv(SHMEM_TEAM_WORLD, received.data(), received.size(), nullptr, runs,
                              counts.data(), sizeof(uint64_t)),
             0);
    CHECK(received == wanted);
    shmem_free(runs);
}

int main()
{
    shmem_init();
    if (shmem_my_pe() == 0) {
        for_each_split(matches_a_sort);
        takes_any_key();
        refuses_bad_arguments();
    }
    feeds_an_alltoallv();
    shmem_finalize();
}
