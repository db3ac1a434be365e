/* A host's sums of 16-bit floats in GPU memory, on a team that spans nodes. Kernels make each
 * node's sums, or the CPU if the GPU is full, and the result is rounded only once. */
#include "mock.h"
#include "order.h"

#include <shmem/detail/halves.h>

/* It takes several rounds through the staging, and ends in a part of a vector. */
#define COUNT ((size_t)540 * 1001 + 3)

static uint16_t *source, *dest;

typedef struct {
    float (*widen)(uint16_t bits);
    uint16_t (*narrow)(float value);
} format;

static const format HALF = {shmemi_widen_half, shmemi_narrow_half};
static const format BFLOAT16 = {shmemi_widen_bfloat16, shmemi_narrow_bfloat16};

/* The mock's GPU memory is host memory. */
static void fill(format type)
{
    for (size_t i = 0; i < COUNT; i++)
        source[i] = type.narrow(uneven_float(0, shmem_my_pe(), i));
    memset(dest, 0, (COUNT + 1) * sizeof *dest);
}

static void expect(format type, size_t first, size_t count, float divisor)
{
    const team_order order = order_of(SHMEM_TEAM_WORLD);
    for (size_t i = 0; i < count; i++) {
        float terms[MOST_ORDERED_PES];
        for (int rank = 0; rank < order.size; rank++)
            terms[rank] = type.widen(type.narrow(uneven_float(0, rank, first + i)));
        CHECK_EQ(dest[i], type.narrow(ordered_sum(&order, terms) / divisor));
    }
    CHECK_EQ(dest[count], 0);
}

static void check_forms(void)
{
    shmem_team_t world = SHMEM_TEAM_WORLD;
    const int me = shmem_my_pe(), pes = shmem_n_pes();
    fill(BFLOAT16);
    CHECK_EQ(shmemx_bfloat16_sum_reduce(world, (void *)dest, (void *)source, COUNT), 0);
    expect(BFLOAT16, 0, COUNT, 1);

    fill(HALF);
    CHECK_EQ(shmemx_half_avg_reduce_scatter(world, (void *)dest, (void *)source, COUNT / pes), 0);
    expect(HALF, me * (COUNT / pes), COUNT / pes, (float)pes);

    fill(HALF);
    CHECK_EQ(shmemx_half_sum_reduce_root(world, (void *)dest, (void *)source, COUNT, 1), 0);
    expect(HALF, 0, me == 1 ? COUNT : 0, 1);
}

int main(void)
{
    shmem_init();
    source = symmetric(COUNT * sizeof *source, SHMEMX_MALLOC_DEVICE);
    dest = symmetric((COUNT + 1) * sizeof *dest, SHMEMX_MALLOC_DEVICE);
    check_forms();
    CHECK(shmem_my_pe() != 0 || mock.widened_bytes > 0);
    mock.full = true;
    check_forms();
    mock.full = false;
    shmem_finalize();
    return 0;
}
