// The exchanges, as phases that are timed and then verified.
#include "array.hpp"
#include "keys.hpp"

#include <shmem/extensions/plans.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace
{

// A plan from a file, bound to the world with room for messages of `most_keys`.
class Plan
{
  public:
    Plan(Backend &backend, const char *path, shmemx_plan_type_t type, shmemx_plan_mode_t mode,
         size_t most_keys)
        : plan_(load(path, type)),
          workspace_(backend, shmemx_plan_workspace_size(plan_, most_keys, sizeof(Key)))
    {
        if (shmemx_plan_bind(plan_, SHMEM_TEAM_WORLD, mode, workspace_.data(),
                             workspace_.capacity()) != 0)
            fail(std::string("cannot use ") + path);
    }
    ~Plan() { shmemx_plan_destroy(plan_); }

    shmemx_plan_t *get() const { return plan_; }
    int root() const { return info_of(plan_).root; }

  private:
    static shmemx_plan_info_t info_of(const shmemx_plan_t *plan)
    {
        shmemx_plan_info_t info;
        shmemx_plan_get_info(plan, &info);
        return info;
    }

    static shmemx_plan_t *load(const char *path, shmemx_plan_type_t type)
    {
        static const char *const types[] = {"all2all", "scatter", "gather", "broadcast"};
        shmemx_plan_t *plan;
        if (shmemx_plan_load(path, &plan) != 0)
            fail(std::string("cannot load ") + path);
        if (info_of(plan).type != type)
            fail(std::string(path) + " is a plan for " + types[info_of(plan).type] + ", not for " +
                 types[type]);
        return plan;
    }

    shmemx_plan_t *plan_;
    Array<char> workspace_;
};

class Benchmark
{
  public:
    Benchmark(const Options &options, Backend &backend)
        : options_(options), backend_(backend), status_(backend, 1)
    {
    }

    void all2all(shmemx_plan_mode_t mode)
    {
        size_t count = options_.keys_per_pe;
        Plan plan(backend_, options_.plans[0], SHMEMX_PLAN_ALL2ALL, mode,
                  room_for((count + pes_ - 1) / pes_));
        Array<Key> runs(backend_, count), received(backend_, room_for(count));
        Array<size_t> send_counts(backend_, pes_), recv_counts(backend_, pes_);
        std::vector<Digest> owned = split(runs, send_counts, count);

        move(options_.name, shmemx_plan_alltoallv, shmemx_plan_alltoallv_on_stream, plan, received,
             recv_counts, runs, send_counts, [&] {
                 std::vector<Key> keys = received.read(total_of(recv_counts.read(pes_)));
                 verify_keys(keys.data(), keys.size(), me_, owned[me_]);
             });
    }

    // The scatter's root starts with every PE's share.
    void scatter_gather()
    {
        size_t share = room_for(options_.keys_per_pe);
        Plan scatter(backend_, options_.plans[0], SHMEMX_PLAN_SCATTER, SHMEMX_PLAN_ASYNC, share);
        Plan gather(backend_, options_.plans[1], SHMEMX_PLAN_GATHER, SHMEMX_PLAN_ASYNC, share);
        Array<Key> runs(backend_, all_keys()), mine(backend_, share);
        Array<size_t> counts(backend_, pes_), my_count(backend_, 1);
        std::vector<Digest> owned = split(runs, counts, me_ == scatter.root() ? all_keys() : 0);

        move("scatter", shmemx_plan_scatterv, shmemx_plan_scatterv_on_stream, scatter, mine,
             my_count, runs, counts, [&] {
                 std::vector<Key> keys = mine.read(my_count.read(1)[0]);
                 verify_keys(keys.data(), keys.size(), me_, owned[me_]);
             });
        move("gather", shmemx_plan_gatherv, shmemx_plan_gatherv_on_stream, gather, runs, counts,
             mine, my_count, [&] {
                 if (me_ == gather.root())
                     verify_runs(runs, counts.read(pes_), owned);
             });
    }

    void broadcast()
    {
        size_t count = options_.keys_per_pe;
        Plan plan(backend_, options_.plans[0], SHMEMX_PLAN_BROADCAST, SHMEMX_PLAN_ASYNC, count);
        Array<Key> source(backend_, count), dest(backend_, count);
        std::vector<Key> wanted = random_keys(plan.root(), count);
        source.write(random_keys(me_, count));

        auto run = [&] {
            return backend_.stream
                       ? shmemx_plan_run_on_stream(plan.get(), dest.data(), source.data(), count,
                                                   sizeof(Key), backend_.stream)
                       : shmemx_plan_run(plan.get(), dest.data(), source.data(), count,
                                         sizeof(Key));
        };
        measure("broadcast", dest, run, [&] {
            if (dest.read(count) != wanted)
                fail("the keys differ from the root's");
        });
    }

  private:
    size_t all_keys() const { return options_.keys_per_pe * pes_; }

    size_t room_for(size_t share) const
    {
        return static_cast<size_t>(std::ceil(options_.memory_factor * static_cast<double>(share)));
    }

    static size_t total_of(const std::vector<size_t> &counts)
    {
        return std::accumulate(counts.begin(), counts.end(), size_t(0));
    }

    void verify_runs(const Array<Key> &runs, const std::vector<size_t> &counts,
                     const std::vector<Digest> &owned) const
    {
        std::vector<Key> keys = runs.read(total_of(counts));
        const Key *run = keys.data();
        for (int pe = 0; pe < pes_; run += counts[pe++])
            verify_keys(run, counts[pe], pe, owned[pe]);
    }

    // Fills `runs` with new keys, and returns what each PE should end up with.
    std::vector<Digest> split(Array<Key> &runs, Array<size_t> &counts, size_t count)
    {
        std::vector<Key> made = random_keys(me_, count);
        Array<Key> keys(backend_, runs.capacity());
        keys.write(made);
        auto run = [&] {
            return backend_.multisplit(runs.data(), counts.data(), keys.data(), count,
                                       status_.data());
        };
        measure("multisplit", runs, run, [&] {
            if (total_of(counts.read(pes_)) != count)
                fail("the multisplit's counts do not add up");
        });
        return digests_by_owner(made);
    }

    // The three uneven exchanges have one signature.
    template <class Verify>
    void move(const char *phase, decltype(shmemx_plan_alltoallv) *on_host,
              decltype(shmemx_plan_alltoallv_on_stream) *on_stream, const Plan &plan,
              Array<Key> &dest, Array<size_t> &recv_counts, const Array<Key> &source,
              const Array<size_t> &send_counts, Verify verify)
    {
        recv_counts.clear();
        auto run = [&] {
            if (backend_.stream)
                return on_stream(plan.get(), dest.data(), dest.capacity(), recv_counts.data(),
                                 source.data(), send_counts.data(), sizeof(Key), status_.data(),
                                 backend_.stream);
            return on_host(plan.get(), dest.data(), dest.capacity(), recv_counts.data(),
                           source.data(), send_counts.data(), sizeof(Key));
        };
        measure(phase, dest, run, verify);
    }

    // Every run starts from a blank dest and is verified. A time ends when the last PE is done.
    template <class Run, class Verify>
    void measure(const char *phase, Array<Key> &dest, Run run, Verify verify)
    {
        using Clock = std::chrono::steady_clock;
        std::vector<double> seconds;
        status_.clear();
        for (int repeat = 0; repeat <= options_.repeats; repeat++) {
            dest.clear();
            shmem_barrier_all();
            Clock::time_point start = Clock::now();
            int status = run();
            backend_.finish();
            shmem_sync_all();
            if (repeat > 0)
                seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
            if (status != 0 || status_.read(1)[0] != 0)
                fail(std::string(phase) + " failed; if it lacked room, raise --memory-factor");
            verify();
        }
        shmem_barrier_all();

        std::sort(seconds.begin(), seconds.end());
        double median = seconds[seconds.size() / 2];
        if (me_ == 0)
            std::printf("%-14s %12.3f ms %10.2f GB/s\n", phase, median * 1e3,
                        static_cast<double>(all_keys() * sizeof(Key)) / median / 1e9);
    }

    const Options &options_;
    Backend &backend_;
    Array<int> status_; // what a stream reports
    const int me_ = shmem_my_pe(), pes_ = shmem_n_pes();
};

} // namespace

void run_exchange(const Options &options, Backend &backend)
{
    if (shmem_my_pe() == 0)
        std::printf(
            "# %d PEs, %zu keys of %zu bytes each, in %s memory; rates are of all PEs' keys\n",
            shmem_n_pes(), options.keys_per_pe, sizeof(Key), backend.name);
    Benchmark benchmark(options, backend);
    switch (options.pattern) {
    case Pattern::all2all:
        benchmark.all2all(SHMEMX_PLAN_STEPWISE);
        break;
    case Pattern::all2all_async:
        benchmark.all2all(SHMEMX_PLAN_ASYNC);
        break;
    case Pattern::broadcast:
        benchmark.broadcast();
        break;
    case Pattern::scatter_gather:
        benchmark.scatter_gather();
        break;
    }
    if (shmem_my_pe() == 0)
        std::printf("every key arrived, in %s memory\n", backend.name);
}
