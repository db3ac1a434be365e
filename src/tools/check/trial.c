#include "tools/check/trial.h"

#include "common/basics.h"
#include "tools/check/job.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

/* The part of an arena that the pieces and the messages use. */
#define CHECKED_BYTES (4 * SHMEMI_MIB)
/* A copy of this size hides its launch on the fastest link. */
#define DEVICE_BYTES (32 * SHMEMI_MIB)
#define WORDS_BYTES 512
#define GAP 64
#define FIRST_VOLUME (64 * SHMEMI_KIB)
#define MOST_REPEATS 64
#define FEWEST_TIMINGS 3

/* Host memory for what an arena holds, and for what it should. */
static uint64_t seen[CHECKED_BYTES / sizeof(uint64_t)], wanted[CHECKED_BYTES / sizeof(uint64_t)];

static void want_pattern(int pe, size_t offset)
{
    for (size_t i = 0; i < SHMEMI_COUNT_OF(wanted); i++)
        wanted[i] = check_pattern(pe, offset / sizeof *wanted + i);
}

static void clear(void *symmetric, size_t nbytes)
{
    memset(seen, 0, nbytes);
    shmem_putmem(symmetric, seen, nbytes, shmem_my_pe());
    shmem_quiet();
}

check_arena check_arena_open(bool on_device)
{
    size_t nbytes = on_device ? DEVICE_BYTES : CHECKED_BYTES;
    char *memory = check_symmetric(2 * nbytes + WORDS_BYTES, on_device);
    char *words = memory + 2 * nbytes;
    for (size_t offset = 0; offset < nbytes; offset += CHECKED_BYTES) {
        want_pattern(shmem_my_pe(), offset);
        shmem_putmem(memory + offset, wanted, CHECKED_BYTES, shmem_my_pe());
    }
    clear(words, WORDS_BYTES);
    shmem_barrier_all();
    return (check_arena){.source = memory,
                         .inbox = memory + nbytes,
                         .nbytes = nbytes,
                         .arrival = (uint64_t *)words,
                         .counter = (uint64_t *)(words + WORDS_BYTES / 2),
                         .on_device = on_device};
}

void check_arena_close(const check_arena *arena)
{
    shmem_free(arena->source);
}

/* Sizes on both sides of the library's limits between protocols, with gaps between them. The odd
 * ones are also out of line with their sources. */
static check_moves assorted_moves(int peer, bool gets)
{
    static const size_t sizes[CHECK_MOST_PIECES] = {1,    2,    7,     8,      64,     1001,
                                                    4096, 9001, 65536, 100003, 524288, 2097152};
    check_moves moves = {.count = CHECK_MOST_PIECES, .repeats = 1, .peer = peer, .gets = gets};
    size_t at = GAP;
    for (int i = 0; i < CHECK_MOST_PIECES; i++) {
        size_t odd = sizes[i] % 2;
        moves.pieces[i] = (check_piece){at + 3 * odd, at + GAP + odd, sizes[i]};
        at = shmemi_round_up(at + sizes[i] + GAP, GAP);
    }
    return moves;
}

static uint32_t count_differences(const char *bytes, const char *right, size_t nbytes)
{
    uint32_t count = 0;
    if (memcmp(bytes, right, nbytes) != 0)
        for (size_t i = 0; i < nbytes; i++)
            count += bytes[i] != right[i];
    return count;
}

/* Returns how many bytes of this PE's inbox end up wrong, in the pieces or beside them. */
static uint32_t move_and_compare(const check_trial *trial, int peer, bool gets)
{
    static const char gap[4 * GAP];
    check_moves moves = assorted_moves(peer, gets);
    check_piece last = moves.pieces[moves.count - 1];
    size_t extent = last.to + last.nbytes + GAP, end = 0;
    clear(trial->arena->inbox, extent);
    check_swap(peer, 0);
    trial->origin->move(trial->arena, &moves);
    check_swap(peer, 0);
    shmem_getmem(seen, trial->arena->inbox, extent, shmem_my_pe());

    const char *bytes = (const char *)seen;
    uint32_t wrong = count_differences(bytes + extent - GAP, gap, GAP);
    for (unsigned i = 0; i < moves.count; i++) {
        check_piece piece = moves.pieces[i];
        wrong += count_differences(bytes + end, gap, piece.to - end);
        wrong += count_differences(bytes + piece.to, (char *)wanted + piece.from, piece.nbytes);
        end = piece.to + piece.nbytes;
    }
    return wrong;
}

/* Batches that double for as long as the budget lasts. */
typedef struct {
    unsigned count, done, batches;
    uint64_t start, batch_start;
} pace;

static pace start_pace(int peer, unsigned count)
{
    check_swap(peer, 0);
    uint64_t now = shmemi_now_ns();
    return (pace){count, .start = now, .batch_start = now};
}

static bool has_time(const check_trial *trial, uint64_t start, uint64_t batch_start)
{
    uint64_t now = shmemi_now_ns();
    return now - start + 2 * (now - batch_start) < trial->budget_ns;
}

/* Both PEs get the same answer. */
static bool next_batch(const check_trial *trial, int peer, pace *at, unsigned fewest)
{
    bool willing = ++at->batches < fewest || has_time(trial, at->start, at->batch_start);
    bool agreed = check_swap(peer, willing) && willing;
    at->done += at->count;
    at->count = shmemi_min(2 * at->count, trial->origin->longest_batch);
    at->batch_start = shmemi_now_ns();
    return agreed;
}

static check_rally rally_at(const check_pair *pair, const pace *at, bool with_data)
{
    return (check_rally){((uint64_t)check_round() << 32) + at->done, at->count, pair->to,
                         pair->from <= pair->to, with_data};
}

/* After a loss both PEs wait in vain, and the counts tell whose message it was. */
static bool note_loss(check_pair *pair, check_rally rally, check_score score)
{
    uint32_t theirs = check_swap(pair->to, score.received);
    pair->broken = theirs < rally.count || score.received < rally.count;
    bool is_ours = rally.leads ? theirs <= score.received : theirs < score.received;
    pair->faults[CHECK_LOST_MESSAGES] += pair->broken && is_ours;
    return pair->broken;
}

static void verify_order(const check_trial *trial, check_pair *pair)
{
    uint32_t early_signals = 0, early_flags = 0;
    pace at = start_pace(pair->to, CHECK_MESSAGE_KINDS);
    do {
        check_rally rally = rally_at(pair, &at, true);
        check_score score = trial->origin->rally(trial->arena, rally);
        if (note_loss(pair, rally, score))
            break;
        early_signals += score.early[CHECK_BY_SIGNAL];
        early_flags += score.early[CHECK_BY_FENCE];
    } while (next_batch(trial, pair->to, &at, 1));
    pair->messages = at.done;
    pair->faults[CHECK_EARLY_SIGNALS] = check_swap(pair->to, early_signals);
    pair->faults[CHECK_EARLY_FLAGS] = check_swap(pair->to, early_flags);
}

/* The owner adds to its counter too, so that an update which is not atomic loses some. */
static void verify_atomics(const check_trial *trial, check_pair *pair)
{
    uint64_t sum;
    uint32_t wrong = 0;
    clear(trial->arena->counter, sizeof sum);
    pace at = start_pace(pair->to, 2);
    do
        wrong += trial->origin->add(trial->arena, pair->to, at.done, at.count);
    while (next_batch(trial, pair->to, &at, 1));
    shmem_getmem(&sum, trial->arena->counter, sizeof sum, pair->from);
    wrong += check_swap(pair->to, sum != at.done * (CHECK_OWN_STEP + 1));
    pair->faults[CHECK_WRONG_ATOMICS] = wrong;
}

void check_warm_up(const check_trial *trial)
{
    int me = shmem_my_pe();
    check_pair self = {.from = me, .to = me};
    for (int gets = 0; gets < 2; gets++) {
        check_moves moves = assorted_moves(me, gets);
        trial->origin->move(trial->arena, &moves);
    }
    pace at = {.count = CHECK_STYLES};
    trial->origin->rally(trial->arena, rally_at(&self, &at, true));
    at.done = at.count;
    trial->origin->rally(trial->arena, rally_at(&self, &at, false));
    trial->origin->add(trial->arena, me, 0, 1);
}

void check_verify(const check_trial *trial, check_pair *pair)
{
    int peer = pair->to;
    want_pattern(peer, 0);
    pair->faults[CHECK_WRONG_PUT_BYTES] = check_swap(peer, move_and_compare(trial, peer, false));
    pair->faults[CHECK_WRONG_GET_BYTES] = move_and_compare(trial, peer, true);
    verify_order(trial, pair);
    verify_atomics(trial, pair);
    pair->checked = true;
}

static void time_round_trip(const check_trial *trial, check_pair *pair)
{
    uint64_t best_ns = UINT32_MAX;
    pace at = start_pace(pair->to, 1);
    do {
        check_rally rally = rally_at(pair, &at, false);
        check_score score = trial->origin->rally(trial->arena, rally);
        best_ns = shmemi_min(best_ns, (shmemi_now_ns() - at.batch_start) / at.count);
        if (note_loss(pair, rally, score))
            return;
    } while (next_batch(trial, pair->to, &at, FEWEST_TIMINGS));
    /* Only the leader sees whole trips. */
    uint32_t theirs = check_swap(pair->to, best_ns);
    pair->round_trip_us = (double)(pair->from < pair->to ? best_ns : theirs) / SHMEMI_US;
}

static double best_bandwidth(const check_trial *trial, int peer)
{
    double best = 0;
    uint64_t start = shmemi_now_ns(), batch_start;
    size_t volume = FIRST_VOLUME;
    unsigned batches = 0;
    do {
        size_t nbytes = shmemi_min(volume, trial->arena->nbytes);
        check_moves moves = {{{0, 0, nbytes}}, 1, volume / nbytes, peer, false};
        batch_start = shmemi_now_ns();
        trial->origin->move(trial->arena, &moves);
        double rate = (double)volume / (double)(shmemi_now_ns() - batch_start + 1);
        best = rate > best ? rate : best;
        volume = shmemi_min(2 * volume, MOST_REPEATS * trial->arena->nbytes);
    } while (++batches < FEWEST_TIMINGS || has_time(trial, start, batch_start));
    return best;
}

void check_time(const check_trial *trial, check_pair *pair)
{
    if (!pair->broken)
        time_round_trip(trial, pair);
    if (pair->broken)
        return;
    if (pair->from < pair->to)
        pair->gigabytes_per_s = best_bandwidth(trial, pair->to);
    check_swap(pair->to, 0);
    if (pair->from > pair->to)
        pair->gigabytes_per_s = best_bandwidth(trial, pair->to);
    pair->timed = true;
}
