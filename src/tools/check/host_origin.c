#include "tools/check/host_origin.h"

#include "common/basics.h"

#include <sched.h>
#include <shmem.h>

#define POLLS_PER_CLOCK 32
#define YIELD_AFTER_NS (200 * SHMEMI_US)

static void move(const check_arena *arena, const check_moves *moves)
{
    for (unsigned i = 0; i < moves->count * moves->repeats; i++) {
        check_piece piece = moves->pieces[i % moves->count];
        char *dest = arena->inbox + piece.to, *source = arena->source + piece.from;
        if (moves->gets)
            shmem_getmem_nbi(dest, source, piece.nbytes, moves->peer);
        else
            shmem_putmem_nbi(dest, source, piece.nbytes, moves->peer);
    }
    shmem_quiet();
}

static void send_message(const check_arena *arena, check_rally rally, uint64_t number)
{
    check_message message = check_message_of(rally, number);
    const char *data = arena->source + message.first_word * sizeof(uint64_t);
    size_t nbytes = message.words * sizeof(uint64_t);
    uint64_t *word = &arena->arrival[message.style];
    if (!rally.with_data) {
        shmem_signal_set(word, number, rally.peer);
    } else if (message.style == CHECK_BY_SIGNAL) {
        shmem_putmem_signal(arena->inbox, data, nbytes, word, number, SHMEM_SIGNAL_SET, rally.peer);
    } else {
        shmem_putmem_nbi(arena->inbox, data, nbytes, rally.peer);
        shmem_fence();
        shmem_uint64_p(word, number, rally.peer);
    }
}

static bool arrives(uint64_t *word, uint64_t number)
{
    uint64_t start = 0;
    for (unsigned polls = 1; !shmem_uint64_test(word, SHMEM_CMP_EQ, number); polls++) {
        if (polls % POLLS_PER_CLOCK)
            continue;
        uint64_t now = shmemi_now_ns();
        start = start ? start : now;
        if (now - start > CHECK_PATIENCE_NS)
            return shmem_uint64_test(word, SHMEM_CMP_EQ, number);
        if (now - start > YIELD_AFTER_NS)
            sched_yield();
    }
    return true;
}

/* From the end, which is written last. */
static bool is_whole(const check_arena *arena, check_message message, int sender)
{
    static uint64_t copy[CHECK_LONGEST_MESSAGE / sizeof(uint64_t)];
    const uint64_t *words = (const uint64_t *)arena->inbox;
    if (arena->on_device && message.words) {
        shmem_getmem(copy, words, message.words * sizeof *words, shmem_my_pe());
        words = copy;
    }
    for (size_t i = message.words; i-- > 0;)
        if (words[i] != check_pattern(sender, message.first_word + i))
            return false;
    return true;
}

static check_score play(const check_arena *arena, check_rally rally)
{
    check_score score = {0};
    for (; score.received < rally.count; score.received++) {
        uint64_t number = rally.first + score.received;
        check_message message = check_message_of(rally, number);
        if (rally.leads)
            send_message(arena, rally, number);
        if (!arrives(&arena->arrival[message.style], number))
            break;
        score.early[message.style] += !is_whole(arena, message, rally.peer);
        if (!rally.leads)
            send_message(arena, rally, number);
    }
    shmem_quiet();
    return score;
}

static unsigned add(const check_arena *arena, int peer, unsigned done, unsigned count)
{
    unsigned wrong = 0;
    for (unsigned i = 0; i < count; i++) {
        wrong += (uint32_t)shmem_uint64_atomic_fetch_add(arena->counter, 1, peer) != done + i;
        shmem_uint64_atomic_add(arena->counter, CHECK_OWN_STEP, shmem_my_pe());
    }
    shmem_quiet();
    return wrong;
}

const check_origin check_host_origin = {4096, move, play, add};
