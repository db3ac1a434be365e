/* The typed and sized names move elements of the right width. */
#include "job.h"
#include "types.h"

#define COUNT 5

#define DEFINE_CHECK(name, type)                                                               \
    static void check_##name(void)                                                             \
    {                                                                                          \
        static type target[COUNT + 1];                                                         \
        type mine[COUNT] = {1, 2, 3, 4, (type)(10 + shmem_my_pe())}, fetched[COUNT + 1] = {0}; \
        shmem_##name##_put(target, mine, 2, pe_after(1));                                      \
        shmem_##name##_put_nbi(target + 2, mine + 2, 2, pe_after(1));                          \
        shmem_##name##_p(target + 4, mine[4], pe_after(1));                                    \
        shmem_barrier_all();                                                                   \
        CHECK(target[1] == 2 && target[3] == 4 && target[5] == 0);                             \
        CHECK(target[4] == (type)(10 + pe_before(1)));                                         \
        shmem_##name##_get(fetched, target, 2, pe_after(1));                                   \
        shmem_##name##_get_nbi(fetched + 2, target + 2, 2, pe_after(1));                       \
        shmem_quiet();                                                                         \
        CHECK(fetched[1] == 2 && fetched[3] == 4 && fetched[4] == 0);                          \
        CHECK(shmem_##name##_g(target + 4, pe_after(1)) == mine[4]);                           \
    }

RMA_TYPES(DEFINE_CHECK)
#define CALL_CHECK(name, type) check_##name();

typedef void transfer_call(void *dest, const void *source, size_t nelems, int pe);

static void check_sized(transfer_call *put, transfer_call *get, size_t width)
{
    static unsigned char target[64];
    unsigned char mine[64], fetched[64] = {0};
    memset(target, 0, sizeof target);
    memset(mine, 7, sizeof mine);
    shmem_barrier_all();
    put(target, mine, 3, pe_after(1));
    shmem_barrier_all();
    get(fetched, target, 2, pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(strlen((char *)target), 3 * width);
    CHECK_EQ(strlen((char *)fetched), 2 * width);
}

int main(void)
{
    shmem_init();
    RMA_TYPES(CALL_CHECK)
    check_sized(shmem_put8, shmem_get8_nbi, 1);
    check_sized(shmem_put16_nbi, shmem_get16, 2);
    check_sized(shmem_put32, shmem_get32_nbi, 4);
    check_sized(shmem_put64_nbi, shmem_get64, 8);
    check_sized(shmem_put128, shmem_get128_nbi, 16);
    shmem_finalize();
    return 0;
}
