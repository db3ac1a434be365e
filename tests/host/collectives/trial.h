/* One team's run of collectives. Each call gets buffers at a new place, between guard bytes. They
 * are written just before the call and read just after it, with no sync, and now and then a PE is
 * late. So a call that touches a PE too early or too late spoils a result. */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include "job.h"

#define MOST_PES 64
#define BUFFER_ROOM (MIB + 64 * KIB)
#define TRIAL_ROOM (2 * BUFFER_ROOM)

enum {
    GLOBALS,
    HEAP,
    PRIVATE,
    MEMORIES
};

typedef struct {
    char *start;
    size_t nbytes;
    bool symmetric;
} buffer;

typedef struct {
    shmem_team_t team;
    int rank, size;
    size_t most_bytes; /* where sweeps end */
    unsigned one_in;   /* how thinly they are sampled */
    bool is_active_set;
    uint64_t random; /* equal on all of the team's PEs */
    char *memories[MEMORIES];
    /* The caller fills `input` before a call, and `expected` before check_dest(). */
    char *input, *expected, *found;
    buffer source, dest;
} trial;

/* What a call allows its buffers, or needs of them. */
enum {
    MAY_COINCIDE = 1,
    SYMMETRIC = 2
};

/* `globals` and `heap` have TRIAL_ROOM bytes. */
trial trial_open(char *globals, char *heap);
void trial_close(trial *t);
void trial_join(trial *t, shmem_team_t team, size_t most_bytes, unsigned one_in);

uint64_t draw(trial *t, uint64_t bound);
bool is_sampled(trial *t);

/* Steps from 0 through a sample of the counts around each power of two. The last is `most` + 1.
 *     for (size_t count = SWEEP_START; next_count(t, &count, most);) */
#define SWEEP_START SIZE_MAX
bool next_count(trial *t, size_t *count, size_t most);

/* Places the buffers, copies `input` to the source, and blanks both dest and `expected`. */
void prepare(trial *t, size_t dest_bytes, size_t source_bytes, size_t element, int freedoms);

/* Checks the guards and the source, and returns a copy of dest. */
const void *read_dest(trial *t);
void check_dest(trial *t, const char *call);

#endif
