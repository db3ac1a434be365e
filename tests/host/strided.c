/* Strided and block-strided transfers change the right bytes, and none between or around them. */
#include "arena.h"
#include "types.h"

#define SPAN_MOST (2 * MIB)
#define GUARD ((size_t)48)

typedef void element_call(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,
                          size_t nelems, int pe);
typedef void block_call(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                        size_t nblocks, int pe);

static const struct {
    size_t width;
    element_call *iput, *iget;
    block_call *ibput, *ibget;
} sizes[] = {{1, shmem_iput8, shmem_iget8, shmem_ibput8, shmem_ibget8},
             {2, shmem_iput16, shmem_iget16, shmem_ibput16, shmem_ibget16},
             {4, shmem_iput32, shmem_iget32, shmem_ibput32, shmem_ibget32},
             {8, shmem_iput64, shmem_iget64, shmem_ibput64, shmem_ibget64},
             {16, shmem_iput128, shmem_iget128, shmem_ibput128, shmem_ibget128}};

typedef struct {
    size_t size; /* an index into sizes */
    size_t dst, sst, bsize, nblocks;
} shape;

/* The local buffer. */
typedef struct {
    unsigned char *bytes;
    bool is_symmetric;
} buffer;

static size_t span(const shape *s, size_t stride)
{
    return 2 * GUARD + (s->nblocks * stride + 1) * sizes[s->size].width;
}

static void fill(buffer target, size_t nbytes, uint64_t salt)
{
    static unsigned char bytes[SPAN_MOST];
    fill_pattern(target.is_symmetric ? bytes : target.bytes, nbytes, salt);
    if (target.is_symmetric)
        write_own(target.bytes, bytes, nbytes);
}

static void transfer(const shape *s, bool put, void *dest, const void *source, int pe)
{
    ptrdiff_t dst = (ptrdiff_t)s->dst, sst = (ptrdiff_t)s->sst;
    element_call *by_element = put ? sizes[s->size].iput : sizes[s->size].iget;
    block_call *by_block = put ? sizes[s->size].ibput : sizes[s->size].ibget;
    if (s->bsize == 1)
        by_element(dest, source, dst, sst, s->nblocks, pe);
    else
        by_block(dest, source, dst, sst, s->bsize, s->nblocks, pe);
}

static void check_shape(const shape *s, bool put, buffer local, void *arena, int steps)
{
    static unsigned char expected[SPAN_MOST], found[SPAN_MOST];
    static uint64_t salt;
    salt += 128;
    buffer remote = {arena, true}, dest = put ? remote : local, source = put ? local : remote;
    size_t width = sizes[s->size].width, dest_bytes = span(s, s->dst);
    size_t dest_at = GUARD + s->nblocks % 2 * width;
    CHECK(dest_bytes <= SPAN_MOST && span(s, s->sst) <= SPAN_MOST);
    fill(dest, dest_bytes, salt);
    fill(source, span(s, s->sst), salt + 1 + shmem_my_pe());
    shmem_barrier_all();

    transfer(s, put, dest.bytes + dest_at, source.bytes + GUARD, pe_after(steps));
    if (put) {
        /* The source is free as soon as the call returns. */
        fill(source, span(s, s->sst), 0);
        shmem_barrier_all();
    }
    if (dest.is_symmetric)
        read_own(found, dest.bytes, dest_bytes);
    else
        memcpy(found, dest.bytes, dest_bytes);

    uint64_t sent = salt + 1 + (put ? pe_before(steps) : pe_after(steps));
    fill_pattern(expected, dest_bytes, salt);
    for (size_t block = 0; block < s->nblocks; block++)
        for (size_t i = 0; i < s->bsize * width; i++)
            expected[dest_at + block * s->dst * width + i] =
                pattern_byte(sent, GUARD + block * s->sst * width + i);
    if (memcmp(found, expected, dest_bytes) != 0) {
        fprintf(stderr, "wrong %s: width %zu, dst %zu, sst %zu, %zu blocks of %zu, symmetric %d\n",
                put ? "put" : "get", width, s->dst, s->sst, s->nblocks, s->bsize,
                local.is_symmetric);
        exit(EXIT_FAILURE);
    }
    if (!put)
        shmem_sync_all();
}

static void check_small(void *arena)
{
    _Alignas(16) unsigned char on_stack[16 * KIB];
    buffer locals[] = {{on_stack, false}, {symmetric(sizeof on_stack, 0), true}};
    uint64_t random = test_seed();
    for (size_t i = 0; i < 16 * COUNT_OF(sizes); i++) {
        shape s = {.size = i / 16, .bsize = i & 4 ? 1 : 2 + random_below(&random, 12)};
        s.dst = s.bsize + random_below(&random, 4);
        s.sst = s.bsize + random_below(&random, 4);
        s.nblocks = 1 + random_below(&random, 50);
        check_shape(&s, i & 1, locals[i / 2 % 2], arena, (int)random_below(&random, 12));
    }
    shmem_free(locals[1].bytes);
}

static void check_extremes(void *arena)
{
    static const shape shapes[] = {
        {2, 3, 2, 1, 0},           /* no elements */
        {2, 3, 3, 2, 0},           /* no blocks */
        {2, 3, 3, 0, 5},           /* empty blocks */
        {3, 7, 7, 7, 3000},        /* no gaps */
        {0, 3, 2, 1, 100001},      /* many elements */
        {3, 1, 3, 1, 40000},       /* gathered */
        {4, 2, 1, 1, 9001},        /* scattered */
        {1, 40, 37, 33, 2500},     /* many blocks */
        {0, 5003, 4100, 4099, 41}, /* blocks above a page */
        {2, 70010, 70004, 70001, 3},
        {2, 100000, 1, 1, 4}, /* far apart */
    };
    buffer locals[] = {{checked_malloc(SPAN_MOST), false}, {symmetric(SPAN_MOST, 0), true}};
    for (size_t i = 0; i < 4 * COUNT_OF(shapes); i++)
        check_shape(&shapes[i / 4], i & 1, locals[i / 2 % 2], arena, 1);
    free(locals[0].bytes);
    shmem_free(locals[1].bytes);
}

/* Only this PE uses the arena of the next. */
#define DEFINE_TYPED(name, type)                                             \
    static void check_##name(type *remote, int pe)                           \
    {                                                                        \
        const type mine[] = {1, 2, 3, 4, 5, 6}, zeros[10] = {0};             \
        const type after_puts[10] = {1, 0, 4, 0, 1, 2, 0, 0, 4, 5};          \
        const type after_gets[10] = {1, 0, 0, 4, 1, 2, 0, 4, 5, 0};          \
        type found[10], fetched[10] = {0};                                   \
        shmem_putmem(remote, zeros, sizeof zeros, pe);                       \
        shmem_fence();                                                       \
        shmem_##name##_iput(remote, mine, 2, 3, 2, pe);                      \
        shmem_##name##_ibput(remote + 4, mine, 4, 3, 2, 2, pe);              \
        shmem_quiet();                                                       \
        shmem_getmem(found, remote, sizeof found, pe);                       \
        shmem_##name##_iget(fetched, remote, 3, 2, 2, pe);                   \
        shmem_##name##_ibget(fetched + 4, remote + 4, 3, 4, 2, 2, pe);       \
        for (size_t i = 0; i < COUNT_OF(found); i++)                         \
            CHECK(found[i] == after_puts[i] && fetched[i] == after_gets[i]); \
    }
RMA_TYPES(DEFINE_TYPED)
#define CALL_TYPED(name, type) check_##name(arena, pe_after(1));

static void check_typed(void *arena)
{
    RMA_TYPES(CALL_TYPED)
}

int main(void)
{
    shmem_init();
    on_each_memory(check_small, SPAN_MOST);
    on_each_memory(check_extremes, SPAN_MOST);
    on_each_memory(check_typed, KIB);
    shmem_finalize();
    return 0;
}
