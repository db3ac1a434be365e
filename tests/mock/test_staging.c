/* Every size and alignment lands in order, the buffers wrap and fill, no word tears, a packet's
 * flag follows its data, and a stall or a crash ends the job. */
#include "bench.h"

#define ARENA (2 * MIB)
#define WORDS 64
#define PACKETS 40

static char model[ARENA], bytes[SHMEMI_STAGING_PIECE];
static uint64_t ticket;

static void await(uint64_t wanted)
{
    while (!gpu->stager->finished(wanted))
        continue;
}

static void write_bytes(void *dest, shmemi_rows rows, const void *source, size_t nbytes,
                        bool continues)
{
    while (!gpu->stager->write(dest, rows, source, nbytes, continues, &ticket))
        continue;
}

static size_t any_size(void)
{
    static const size_t scales[] = {4, 9, 20, 70, 5000, 70000, sizeof bytes};
    return 1 + mock_roll(scales[mock_roll(COUNT_OF(scales))]);
}

static shmemi_rows any_rows(size_t *nbytes)
{
    shmemi_rows rows = {0};
    if (*nbytes < 5000 && mock_roll(4) == 0) {
        rows.width = 1 + mock_roll(*nbytes);
        rows.pitch = rows.width + mock_roll(40);
        *nbytes -= *nbytes % rows.width;
    }
    return rows;
}

/* Where a packed byte lies. */
static size_t spread(shmemi_rows rows, size_t index)
{
    return rows.width ? index / rows.width * rows.pitch + index % rows.width : index;
}

static void write_some(void)
{
    size_t nbytes = any_size(), at = mock_roll(mock_roll(2) ? 64 : ARENA - 2 * sizeof bytes);
    shmemi_rows rows = any_rows(&nbytes);
    for (int part = 0; part < 2 && (part == 0 || (!rows.width && mock_roll(2)));
         part++, at += nbytes) {
        fill_pattern(bytes, nbytes, mock_roll(1 << 20));
        write_bytes(heap + at, rows, bytes, nbytes, part > 0);
        size_t width = rows.width ? rows.width : nbytes;
        for (size_t i = 0; i < nbytes; i += width)
            memcpy(model + at + spread(rows, i), bytes + i, width);
    }
}

/* A read sees the writes before it, and none after it. */
static void read_some(void)
{
    static char expected[sizeof bytes];
    size_t nbytes = any_size(), at = mock_roll(64), width;
    shmemi_rows rows = any_rows(&nbytes);
    uint64_t own;
    const char *piece = gpu->stager->read(heap + at, rows, nbytes, &own);
    CHECK(piece);
    width = rows.width ? rows.width : nbytes;
    for (size_t i = 0; i < nbytes; i += width)
        memcpy(expected + i, model + at + spread(rows, i), width);
    write_some();
    await(own);
    CHECK(memcmp(piece, expected, nbytes) == 0);
    gpu->stager->release(piece, nbytes);
}

static void check_order(void)
{
    memset(model, 0, sizeof model);
    for (int i = 0; i < 300; i++)
        (mock_roll(20) ? write_some : read_some)();
    await(ticket);
    CHECK(memcmp(heap, model, sizeof model) == 0);
}

static void check_filling(void)
{
    const char *pieces[64];
    size_t count = 0, writes = 0;
    uint64_t last = 0;
    mock.stalled = true;
    while ((pieces[count] = gpu->stager->read(heap, (shmemi_rows){0}, sizeof bytes, &last)))
        CHECK(++count < COUNT_OF(pieces));
    size_t nbytes = mock_roll(2) ? 4 : sizeof bytes / 4;
    for (; fill_pattern(bytes, nbytes, writes),
           gpu->stager->write(heap + ARENA + writes * nbytes, (shmemi_rows){0}, bytes, nbytes,
                              false, &ticket);
         writes++)
        CHECK(ARENA + (writes + 2) * nbytes < BENCH_HEAP);
    CHECK(count > 0 && !gpu->stager->finished(last));
    mock.stalled = false;
    await(ticket > last ? ticket : last);
    while (writes-- > 0)
        CHECK(has_pattern(heap + ARENA + writes * nbytes, nbytes, writes));
    while (count-- > 0) {
        CHECK(memcmp(pieces[count], model, sizeof bytes) == 0);
        gpu->stager->release(pieces[count], sizeof bytes);
    }
}

static size_t word_bytes;

/* All bytes of a word are equal. */
static void see_whole_words(void)
{
    for (size_t i = 0; i < WORDS * word_bytes; i++)
        CHECK(heap[i] == heap[i - i % word_bytes]);
}

static void check_words(size_t width)
{
    word_bytes = width;
    memset(heap, 0, WORDS * sizeof(uint64_t));
    mock.observe = see_whole_words;
    for (int i = 0; i < 600; i++)
        write_bytes(heap + mock_roll(WORDS) * width, (shmemi_rows){0}, memset(bytes, i, width),
                    width, false);
    await(ticket);
    mock.observe = NULL;
}

static uint32_t flag;

static void see_flags_behind_data(void)
{
    const uint32_t *halves = (const uint32_t *)heap;
    for (size_t i = 0; i < 2 * PACKETS; i++) {
        uint32_t data;
        memcpy(&data, bytes + i * sizeof data, sizeof data);
        CHECK(halves[2 * i + 1] != flag || halves[2 * i] == data);
    }
}

static void check_packets(void)
{
    memset(heap, 0, PACKETS * sizeof(shmemi_packet));
    for (flag = 1; flag < 30; flag++) {
        size_t nbytes = 1 + mock_roll(mock_roll(2) ? 24 : PACKETS * SHMEMI_PACKET_DATA);
        fill_pattern(memset(bytes, 0, PACKETS * SHMEMI_PACKET_DATA), nbytes, flag);
        mock.observe = see_flags_behind_data;
        while (!gpu->stager->write_packets((shmemi_packet *)heap, bytes, nbytes, flag, &ticket))
            continue;
        await(ticket);
        mock.observe = NULL;
        for (size_t i = 0; i < 2 * shmemi_packet_count(nbytes); i++)
            CHECK_EQ(((const uint32_t *)heap)[2 * i + 1], flag);
    }
}

static void run_round(void)
{
    check_order();
    check_filling();
    check_words(4);
    check_words(8);
    check_packets();
    gpu->stager->enter();
    gpu->stager->show_direct_writes();
    gpu->stager->leave();
}

static void write_and_wait(_Atomic bool *fault)
{
    bench_open();
    shmemi_set_timeout(SHMEMI_SECOND / 2);
    *fault = true;
    write_bytes(heap, (shmemi_rows){0}, bytes, 100, false);
    await(ticket);
}

static void stall(void)
{
    write_and_wait(&mock.stalled);
}

static void crash(void)
{
    write_and_wait(&mock.crashed);
}

int main(void)
{
    bench_check_ends_with(stall, "no progress for 0.5 s (SHMEM_TIMEOUT) while waiting for a copy");
    bench_check_ends_with(crash, "a planted crash");
    bench_run(run_round, 12);
    return 0;
}
