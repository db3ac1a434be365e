/* Whoever sees the signal of a put sees all its data, with no barrier or quiet between. */
#include "arena.h"
#include "types.h"

#define LARGEST (MIB + 3)
#define MESSAGES 300

typedef void signal_call(void *dest, const void *source, size_t nelems, uint64_t *sig_addr,
                         uint64_t signal, int sig_op, int pe);

/* The byte after the data is a guard. */
static void check_message(signal_call *put, size_t width, size_t nelems, unsigned char *data,
                          uint64_t *signal)
{
    static unsigned char source[LARGEST + 1];
    static uint64_t round;
    const uint64_t start = 0xffffffff, step = ++round << 32 | 5;
    size_t nbytes = width * nelems;
    int op = round % 3 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    unsigned char guard = ~pattern_byte(64 * round + pe_before(1), nbytes);
    fill_pattern(source, nbytes + 1, 64 * round + shmem_my_pe());
    write_own(data + nbytes, &guard, 1);
    write_own(signal, &start, sizeof start);
    shmem_sync_all();

    put(data, source, nelems, signal, step, op, pe_after(1));
    uint64_t seen = shmem_signal_wait_until(signal, SHMEM_CMP_NE, start);
    /* The end of a message is the likeliest part to be late. */
    if (nbytes > 0)
        CHECK_EQ(shmem_uchar_g(data + nbytes - 1, shmem_my_pe()),
                 pattern_byte(64 * round + pe_before(1), nbytes - 1));
    CHECK(pe_has_pattern(data, nbytes, 64 * round + pe_before(1), shmem_my_pe()));
    CHECK_EQ(shmem_uchar_g(data + nbytes, shmem_my_pe()), guard);
    CHECK_EQ(seen, op == SHMEM_SIGNAL_ADD ? start + step : step);
    CHECK_EQ(shmem_signal_fetch(signal), seen);
    shmem_quiet();
}

static void check_lengths(void *arena)
{
    static const size_t lengths[] = {0, 1, 8, 100, 4096, 9001, 70000, LARGEST};
    static uint64_t global;
    uint64_t *signals[] = {&global, symmetric(sizeof global, SHMEM_MALLOC_SIGNAL_REMOTE),
                           symmetric(sizeof global, SHMEMX_MALLOC_HOST)};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        for (size_t j = 0; j < COUNT_OF(lengths); j++) {
            check_message(shmem_putmem_signal, 1, lengths[j], arena, signals[i]);
            check_message(shmem_putmem_signal_nbi, 1, lengths[j], arena, signals[i]);
        }
    }
    shmem_free(signals[1]);
    shmem_free(signals[2]);
}

#define DEFINE_TYPED(name, type)                                                              \
    static void put_##name(void *dest, const void *source, size_t nelems, uint64_t *sig_addr, \
                           uint64_t signal, int sig_op, int pe)                               \
    {                                                                                         \
        (nelems % 2 ? shmem_##name##_put_signal : shmem_##name##_put_signal_nbi)(             \
            dest, source, nelems, sig_addr, signal, sig_op, pe);                              \
    }
RMA_TYPES(DEFINE_TYPED)
#define TYPED_FORM(name, type) {put_##name, put_##name, sizeof(type)},

static void check_widths(void *arena)
{
    static const struct {
        signal_call *blocking, *nbi;
        size_t width;
    } forms[] = {{shmem_put8_signal, shmem_put8_signal_nbi, 1},
                 {shmem_put16_signal, shmem_put16_signal_nbi, 2},
                 {shmem_put32_signal, shmem_put32_signal_nbi, 4},
                 {shmem_put64_signal, shmem_put64_signal_nbi, 8},
                 {shmem_put128_signal, shmem_put128_signal_nbi, 16},
                 RMA_TYPES(TYPED_FORM)};
    unsigned char *data = (unsigned char *)arena + 16;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        check_message(forms[i].blocking, forms[i].width, 3, data, arena);
        check_message(forms[i].nbi, forms[i].width, 4, data, arena);
    }
}

/* Every PE sends to PE 0, from a variable that changes as soon as the call returns. */
static void check_many_senders(void *arena)
{
    uint64_t *signal = arena;
    long *slots = (long *)arena + 1, found[MESSAGES];
    for (long i = 0; i < MESSAGES; i++) {
        long slot = shmem_my_pe() * MESSAGES + i;
        shmem_long_put_signal(slots + slot, &slot, 1, signal, 1, SHMEM_SIGNAL_ADD, 0);
    }
    if (shmem_my_pe() != 0)
        return;
    uint64_t total = (uint64_t)shmem_n_pes() * MESSAGES;
    CHECK_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GE, total), total);
    for (long pe = 0; pe < shmem_n_pes(); pe++) {
        read_own(found, slots + pe * MESSAGES, sizeof found);
        for (long i = 0; i < MESSAGES; i++)
            CHECK_EQ(found[i], pe * MESSAGES + i);
    }
}

static void check_without_data(void *arena)
{
    const uint64_t high = (uint64_t)1 << 63;
    uint64_t *set = arena, *added = set + 1, *empty = set + 2;
    CHECK_EQ(shmem_signal_fetch(set), 0);
    shmem_sync_all();
    shmem_signal_set(set, 3, pe_after(1));
    shmem_fence();
    shmem_signal_set(set, high + shmem_my_pe(), pe_after(1));
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        shmem_signal_add(added, 1ull << 33, pe);
        shmem_putmem_signal(NULL, NULL, 0, empty, 1, SHMEM_SIGNAL_ADD, pe);
    }
    uint64_t pes = shmem_n_pes();
    CHECK_EQ(shmem_signal_wait_until(set, SHMEM_CMP_GT, 3), high + pe_before(1));
    CHECK_EQ(shmem_signal_wait_until(added, SHMEM_CMP_GE, pes << 33), pes << 33);
    CHECK_EQ(shmem_signal_wait_until(empty, SHMEM_CMP_EQ, pes), pes);
}

int main(void)
{
    shmem_init();
    on_each_memory(check_lengths, LARGEST + 1);
    on_each_memory(check_widths, KIB);
    on_each_memory(check_many_senders, (shmem_n_pes() * MESSAGES + 1) * sizeof(long));
    on_each_memory(check_without_data, KIB);
    shmem_finalize();
    return 0;
}
