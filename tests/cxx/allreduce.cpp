// The allreduce of containers. With an argument, it gives it two of different sizes.
#include <shmem/extensions/allreduce.hpp>

#include "job.h"

#include <array>
#include <deque>
#include <functional>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

// x -> scale * x + shift. Composing these is associative, but not commutative.
struct Affine {
    uint32_t scale, shift;
};

static Affine compose(const Affine &left, const Affine &right)
{
    return {left.scale * right.scale, left.scale * right.shift + left.shift};
}

static Affine affine_of(int pe, size_t i)
{
    uint64_t bits = scramble((uint64_t(pe) << 32) + i);
    return {uint32_t(bits) | 1, uint32_t(bits >> 32)};
}

template <class T> struct shmemx_container_traits<std::deque<T>> {
    using value_type = T;
    static size_t size(const std::deque<T> &values) { return values.size(); }
    template <class Deque> static auto &at(Deque &values, size_t i) { return values[i]; }
};

struct Buffer {
    long *first, *last;
};

template <> struct shmemx_container_traits<Buffer> {
    using value_type = long;
    static size_t size(const Buffer &buffer) { return buffer.last - buffer.first; }
    static long *data(const Buffer &buffer) { return buffer.first; }
};

// It looks contiguous, so this shows that a specialisation wins.
struct EveryOther {
    long *values;
    size_t count;
    long *data() const { return values; }
    size_t size() const { return count; }
};

template <> struct shmemx_container_traits<EveryOther> {
    using value_type = long;
    static size_t size(const EveryOther &view) { return view.size(); }
    static long &at(const EveryOther &view, size_t i) { return view.data()[2 * i]; }
};

template <class Container> static void check_composed(const Container &results)
{
    for (size_t i = 0; i < results.size(); i++) {
        Affine wanted = affine_of(0, i);
        for (int pe = 1; pe < shmem_n_pes(); pe++)
            wanted = compose(wanted, affine_of(pe, i));
        CHECK(results[i].scale == wanted.scale && results[i].shift == wanted.shift);
    }
}

template <class Dest, class Source> static void keeps_rank_order(size_t count)
{
    Dest dest(count);
    Source source(count);
    for (size_t i = 0; i < count; i++)
        source[i] = affine_of(shmem_my_pe(), i);
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, dest, std::as_const(source), compose), 0);
    check_composed(dest);
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, source, compose), 0);
    check_composed(source);
}

// view_of makes a container of the first four longs.
template <class ViewOf> static void sums_through(ViewOf view_of)
{
    long me = shmem_my_pe(), pes = shmem_n_pes();
    long values[5] = {1, me, 2, -me, 9}, sums[5] = {0, 0, 0, 0, 9};
    const long wanted[5] = {pes, pes * (pes - 1) / 2, 2 * pes, pes * (1 - pes) / 2, 9};
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, view_of(sums), view_of(values), std::plus<>(),
                              shmemx_commutative),
             0);
    CHECK(memcmp(sums, wanted, sizeof wanted) == 0 && values[0] == 1);
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, view_of(values), std::plus<>(), shmemx_commutative),
             0);
    CHECK(memcmp(values, wanted, sizeof wanted) == 0);
}

static void takes_arrays_and_views()
{
    long me = shmem_my_pe(), pes = shmem_n_pes();
    const long source[2] = {me, -me};
    std::array<long, 2> capped;
    auto most_up_to = [cap = 1L](long a, long b) { return std::min(std::max(a, b), cap); };
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, capped, source, most_up_to), 0);
    CHECK(capped[0] == (pes > 1) && capped[1] == 0);

    long values[4] = {1, 5, 2, 5};
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_WORLD, EveryOther{values, 2}, std::plus<>()), 0);
    CHECK(values[0] == pes && values[1] == 5 && values[2] == 2 * pes && values[3] == 5);
    CHECK_EQ(shmemx_allreduce(SHMEM_TEAM_INVALID, EveryOther{values, 2}, std::plus<>()), -1);
    CHECK_EQ(values[0], pes);

    sums_through([](long *first) { return shmemx_span(first, 4); });
    sums_through([](long *first) { return Buffer{first, first + 4}; });
#if __cplusplus >= 202002L
    sums_through([](long *first) { return std::span(first, 4); });
#endif
}

int main(int argc, char **)
{
    shmem_init();
    if (argc > 1) {
        std::vector<int> dest(2), source(3);
        shmemx_allreduce(SHMEM_TEAM_WORLD, dest, source, std::plus<>());
    }
    for (size_t count : {0, 1, 100, 70001}) {
        keeps_rank_order<std::vector<Affine>, std::vector<Affine>>(count);
        keeps_rank_order<std::vector<Affine>, std::deque<Affine>>(count);
        keeps_rank_order<std::deque<Affine>, std::vector<Affine>>(count);
    }
    takes_arrays_and_views();
    shmem_finalize();
}
