// shmemx_reduce_with, from each origin.
#include "trial.cuh"

template <class Scope> __global__ void __launch_bounds__(1024, 1) reduce_maps(Trial trial)
{
#pragma unroll 1
    for (int i = 0; i < trial.times && takes_part<Scope>(trial); i++)
        if (SCOPED(shmemx, reduce_with, trial.team, (Affine *)trial.dest,
                   (const Affine *)trial.source, trial.count, AffineOperator{trial.op},
                   trial.op == SUM) != 0)
            trial.extras->status = -1;
}

template <class Scope> static void launch(const Trial &trial)
{
    reduce_maps<Scope><<<1, threads_for<Scope>(trial), 0, trial.stream>>>(trial);
}

static void enqueue(const Trial &trial)
{
    CHECK_EQ(shmemx_reduce_with_on_stream(trial.team, (Affine *)trial.dest,
                                          (const Affine *)trial.source, trial.count,
                                          AffineOperator{trial.op}, trial.op == SUM, trial.stream),
             0);
}

Collectives users_reductions()
{
    Collectives all;
    for (Operator op : {COMPOSE, SUM}) {
        Collective streamed = {op == SUM ? "commutative reduce_with" : "ordered reduce_with",
                               REDUCE,
                               type_of<Affine>(),
                               op,
                               enqueue,
                               MOST_STREAM_BYTES};
        all.push_back(streamed);
        for_each_scope([&](auto scope) {
            using Scope = decltype(scope);
            all.push_back(in_scope<Scope>(streamed, launch<Scope>));
        });
    }
    return all;
}
