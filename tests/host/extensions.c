/* The host calls of shmemx.h. This is also built as C99 and as C++, and run on the device heap. */
#include "job.h"
#include "refusal.h"

#define ROUNDS 200
#define HALVES 12
#define MOST_BUFFERS 64

typedef struct {
    float narrow, neighbour;
    double wide;
    uint64_t signal;
    shmemx_half_t halves[2 * HALVES];
    shmemx_bfloat16_t bfloats[2 * HALVES];
} target;

static target global_target;

/* Every sum is exact, and the double's needs more bits than a float has. */
static void check_float_adds(target *shared)
{
    const double step = 1e9 + 0.25;
    int adds = 3 * ROUNDS * shmem_n_pes();
    float last_narrow = -1, narrow;
    double last_wide = 1, wide;
    for (int i = 0; i < ROUNDS; i++) {
        shmemx_float_atomic_add(&shared->narrow, 0.5f, 0);
        shmemx_double_atomic_add(&shared->wide, -step, 0);
        shmemx_float_atomic_fetch_add_nbi(&narrow, &shared->narrow, 0.5f, 0);
        shmemx_double_atomic_fetch_add_nbi(&wide, &shared->wide, -step, 0);
        shmem_quiet();
        CHECK(narrow > last_narrow && wide < last_wide);
        last_narrow = shmemx_float_atomic_fetch_add(&shared->narrow, 0.5f, 0);
        last_wide = shmemx_double_atomic_fetch_add(&shared->wide, -step, 0);
        CHECK(last_narrow > narrow && last_wide < wide);
    }
    shmem_barrier_all();
    CHECK(shmem_float_g(&shared->narrow, 0) == 0.5f * (float)adds);
    CHECK(shmem_double_g(&shared->wide, 0) == -step * adds);
    CHECK(shmem_float_g(&shared->neighbour, 0) == 0);
}

/* As 16-bit floats these are NaNs, which a conversion on the way would change. */
static uint16_t bits_of(int pe, int index)
{
    return (uint16_t)(0x7f81 + 16 * (pe % 7) + index);
}

static void check_halves(target *shared)
{
    shmemx_half_t sent[HALVES], found[2 * HALVES];
    int me = shmem_my_pe(), next = pe_after(1);
    for (int i = 0; i < HALVES; i++)
        sent[i].bits = bits_of(me, i);
    shmemx_half_put(shared->halves, sent, HALVES, next);
    shmemx_half_p(&shared->halves[HALVES + 1], sent[3], next);
    shmem_barrier_all();
    shmemx_half_get_nbi(found, shared->halves, COUNT_OF(found), me);
    shmem_quiet();
    for (int i = 0; i < 2 * HALVES; i++)
        CHECK_EQ(found[i].bits, i < HALVES        ? bits_of(pe_before(1), i)
                                : i == HALVES + 1 ? bits_of(pe_before(1), 3)
                                                  : 0);
    CHECK_EQ(shmemx_half_g(&shared->halves[5], next).bits, bits_of(me, 5));
    shmemx_half_ibget(found, shared->halves, 2, 3, 2, 4, next);
    for (int i = 0; i < 8; i++)
        CHECK_EQ(found[i].bits, bits_of(me, i / 2 * 3 + i % 2));
}

static void check_bfloats(target *shared)
{
    shmemx_bfloat16_t sent[HALVES], found[2 * HALVES];
    int me = shmem_my_pe(), next = pe_after(1);
    for (int i = 0; i < HALVES; i++)
        sent[i].bits = bits_of(me, i);
    shmemx_bfloat16_iput(shared->bfloats + HALVES, sent, 2, 1, HALVES / 2, next);
    shmem_fence();
    shmemx_bfloat16_put_signal(shared->bfloats, sent, HALVES, &shared->signal, 9, SHMEM_SIGNAL_SET,
                               next);
    shmem_signal_wait_until(&shared->signal, SHMEM_CMP_EQ, 9);
    shmemx_bfloat16_get(found, shared->bfloats, COUNT_OF(found), me);
    for (int i = 0; i < HALVES; i++) {
        CHECK_EQ(found[i].bits, bits_of(pe_before(1), i));
        CHECK_EQ(found[HALVES + i].bits, i % 2 ? 0 : bits_of(pe_before(1), i / 2));
    }
    CHECK_EQ(shmemx_bfloat16_g(&shared->bfloats[1], me).bits, bits_of(pe_before(1), 1));
}

static void check_signal_op(target *shared)
{
    const uint64_t start = (uint64_t)1 << 63;
    shmem_barrier_all();
    shmemx_signal_op(&shared->signal, start, SHMEM_SIGNAL_SET, pe_after(1));
    shmem_barrier_all();
    for (int i = 0; i < ROUNDS * shmem_n_pes(); i++)
        shmemx_signal_op(&shared->signal, 3, SHMEM_SIGNAL_ADD, pe_after(i));
    shmem_barrier_all();
    CHECK(shmem_signal_fetch(&shared->signal) == start + (uint64_t)3 * ROUNDS * shmem_n_pes());
}

static void check_registered_transfers(void)
{
    char *block = (char *)symmetric(MIB, 0), *buffer = (char *)checked_malloc(MIB);
    CHECK_EQ(shmemx_buffer_register(buffer, MIB), 0);
    fill_pattern(buffer, MIB, shmem_my_pe());
    shmem_putmem_nbi(block, buffer, MIB, pe_after(1));
    shmem_barrier_all();
    shmem_getmem(buffer, block, MIB, shmem_my_pe());
    CHECK(has_pattern(buffer, MIB, pe_before(1)));
    CHECK_EQ(shmemx_buffer_unregister(buffer), 0);
    free(buffer);
    shmem_free(block);
}

/* The last buffer stays registered. */
static void check_registration(char (*buffers)[64])
{
    CHECK_REFUSED(shmemx_buffer_register(NULL, 8), "are no buffer");
    CHECK_REFUSED(shmemx_buffer_register(buffers[0], 0), "are no buffer");
    CHECK_REFUSED(shmemx_buffer_register(buffers[0], SIZE_MAX), "are no buffer");
    CHECK_REFUSED(shmemx_buffer_unregister(NULL), "no registered buffer starts at");
    for (int i = 1; i <= MOST_BUFFERS; i++)
        CHECK_EQ(shmemx_buffer_register(buffers[i], 64), 0);
    CHECK_REFUSED(shmemx_buffer_register(buffers[0], 65), "overlaps the registered one");
    CHECK_REFUSED(shmemx_buffer_register(buffers[1] + 63, 1), "overlaps the registered one");
    CHECK_REFUSED(shmemx_buffer_register(buffers[0], 64), "64 buffers are registered already");
    CHECK_REFUSED(shmemx_buffer_unregister(buffers[1] + 1), "no registered buffer starts at");
    CHECK_EQ(shmemx_buffer_unregister(buffers[MOST_BUFFERS]), 0);
    CHECK_EQ(shmemx_buffer_register(buffers[0], 64), 0);
    for (int i = 0; i < MOST_BUFFERS; i++)
        CHECK_EQ(shmemx_buffer_unregister(buffers[i]), 0);
    CHECK_REFUSED(shmemx_buffer_unregister(buffers[0]), "no registered buffer starts at");
    CHECK_EQ(shmemx_buffer_register(buffers[MOST_BUFFERS], 64), 0);
}

int main(void)
{
    /* Large enough to have its pages, which get pinned, to itself. */
    char(*buffers)[64] = (char(*)[64])checked_malloc(MIB);
    shmem_init();
    /* Before a GPU is bound, if there is one. */
    check_registration(buffers);
    target *targets[] = {(target *)shmem_calloc(1, sizeof(target)), &global_target};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        check_float_adds(targets[i]);
        check_halves(targets[i]);
        check_bfloats(targets[i]);
        check_signal_op(targets[i]);
    }
    check_registered_transfers();
    shmem_finalize();

    shmem_init();
    CHECK_REFUSED(shmemx_buffer_unregister(buffers[MOST_BUFFERS]), "no registered buffer");
    shmem_finalize();
    free(buffers);
    return 0;
}
