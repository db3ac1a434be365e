/* Sends and receives, in random patterns. */
#include "checks.h"

#define NONE SIZE_MAX
#define MOST_PEERS 32

/* A third of the pairs have no message, and some have an empty one. */
static size_t length_of(uint64_t salt, size_t most, int from, int to)
{
    uint64_t hash = scramble((salt * MOST_PES + from) * MOST_PES + to);
    return hash % 3 == 0 ? NONE : hash % 7 == 0 ? 0 : (hash >> 8) % (most + 1);
}

static size_t list_messages(const trial *t, uint64_t salt, size_t most, bool sends, char *patterns,
                            shmemx_message_t *list, int *count)
{
    size_t at = 0;
    *count = 0;
    for (int peer = 0; peer < t->size; peer++) {
        int from = sends ? t->rank : peer, to = sends ? peer : t->rank;
        size_t nbytes = length_of(salt, most, from, to);
        if (nbytes == NONE)
            continue;
        if (patterns)
            fill_pattern(patterns + at, nbytes, salt + (uint64_t)from * MOST_PES + to);
        list[(*count)++] =
            (shmemx_message_t){(sends ? t->source : t->dest).start + at, nbytes, peer};
        at += nbytes;
    }
    return at;
}

static void check_batch(trial *t, size_t most)
{
    uint64_t salt = draw(t, 1 << 16);
    shmemx_message_t sends[MOST_PEERS], receives[MOST_PEERS];
    int send_count, receive_count;
    size_t sent = list_messages(t, salt, most, true, t->input, sends, &send_count);
    prepare(t, list_messages(t, salt, most, false, NULL, receives, &receive_count), sent, 1, 0);
    list_messages(t, salt, most, true, NULL, sends, &send_count);
    list_messages(t, salt, most, false, t->expected, receives, &receive_count);
    CHECK_EQ(shmemx_sendrecv(t->team, sends, send_count, receives, receive_count), 0);
    check_dest(t, "a batch of messages");
}

/* Each rank passes the bytes on, in two messages that must keep their order. */
static void check_chain(trial *t, size_t nbytes)
{
    uint64_t salt = draw(t, 1 << 16);
    size_t half = nbytes / 2;
    fill_pattern(t->input, nbytes, salt + t->rank);
    prepare(t, nbytes, nbytes, 1, 0);
    const char *passed = (t->rank ? t->dest : t->source).start;
    if (t->rank > 0) {
        CHECK_EQ(shmemx_recv(t->team, t->dest.start, half, t->rank - 1), 0);
        CHECK_EQ(shmemx_recv(t->team, t->dest.start + half, nbytes - half, t->rank - 1), 0);
        fill_pattern(t->expected, nbytes, salt);
    }
    if (t->rank + 1 < t->size) {
        CHECK_EQ(shmemx_send(t->team, passed, half, t->rank + 1), 0);
        CHECK_EQ(shmemx_send(t->team, passed + half, nbytes - half, t->rank + 1), 0);
    }
    check_dest(t, "a chain of messages");
}

void check_messages(trial *t)
{
    CHECK(t->size <= MOST_PEERS);
    for (size_t nbytes = SWEEP_START; next_count(t, &nbytes, t->most_bytes);) {
        check_batch(t, nbytes / t->size);
        check_chain(t, nbytes);
    }
}
