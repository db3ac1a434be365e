#include "host/matching.h"

#include "host/threads.h"

#define REMEDY                                                                          \
    "all PEs must make the same collective calls, in the same order and with the same " \
    "arguments"
#define FIRST_LOOK_NS (250 * SHMEMI_MS)
#define LONGEST_PAUSE_NS (2 * SHMEMI_SECOND)
/* shmemi_control.finalizing has a count in this many bits, and above it the sum of the PEs. */
#define COUNT_BITS 24

static uint64_t digest_of(const shmemi_purpose *purpose)
{
    uint64_t words[offsetof(shmemi_purpose, digest) / sizeof(uint64_t)], digest = 0;
    memcpy(words, purpose, sizeof words);
    for (size_t i = 0; i < SHMEMI_COUNT_OF(words); i++)
        digest = shmemi_mix(digest, words[i]);
    return digest;
}

shmemi_purpose shmemi_purpose_with(const char *call, uint64_t size, uint64_t detail,
                                   uint64_t buffers)
{
    shmemi_purpose purpose = {.size = size, .detail = detail, .buffers = buffers};
    memcpy(purpose.call, call, strnlen(call, sizeof purpose.call - 1));
    purpose.digest = digest_of(&purpose);
    return purpose;
}

static shmemi_call_record *record_of(const shmemi_team *team)
{
    return &shmemi_own_control()->records[team ? team->slot : SHMEMI_TEAM_SLOTS];
}

/* Any thread may use an active set, and any other may be reading the world's record. */
static void copy_words(void *dest, const void *source, size_t nbytes)
{
    for (size_t i = 0; i < nbytes / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, (const uint64_t *)source + i, sizeof word);
        shmemi_store_relaxed((uint64_t *)dest + i, word);
    }
}

void shmemi_begin_exchange(const shmemi_team *team, const shmemi_purpose *purpose)
{
    shmemi_call_record *own = record_of(team);
    uint64_t number = shmemi_load_relaxed(&own->number) + 1;
    copy_words(own, &(shmemi_call_record){*purpose, number, shmemi_mix(purpose->digest, number)},
               sizeof *own);
}

/* False if it was being written, or never has been. */
static bool read_record(const char *call, const shmemi_team *team, int pe,
                        shmemi_call_record *record)
{
    shmemi_control_get(call, record, record_of(team), sizeof *record, pe);
    return record->number &&
           record->seal == shmemi_mix(digest_of(&record->purpose), record->number);
}

static uint64_t read_word(const char *call, const uint64_t *word, int pe)
{
    uint64_t value;
    shmemi_control_get(call, &value, word, sizeof value, pe);
    return value;
}

static _Noreturn void report(const shmemi_purpose *mine, const shmemi_purpose *theirs, int pe)
{
    if (strcmp(mine->call, theirs->call) != 0)
        shmemi_die(mine->call, "PE %d is in %s instead; " REMEDY, pe, theirs->call);
    if (mine->size != theirs->size)
        shmemi_die(mine->call, "the size is %lu here and %lu in %s on PE %d; " REMEDY, mine->size,
                   theirs->size, theirs->call, pe);
    if (mine->detail != theirs->detail)
        shmemi_die(mine->call,
                   "the block, alignment, hints, root or stride are %#lx here and %#lx in %s on PE "
                   "%d; " REMEDY,
                   mine->detail, theirs->detail, theirs->call, pe);
    if (mine->buffers != theirs->buffers)
        shmemi_die(mine->call, "%s on PE %d has other symmetric buffers; " REMEDY, theirs->call,
                   pe);
    shmemi_die(mine->call,
               "PE %d is in %s on another team or active set, or a pSync was not ready; " REMEDY,
               pe, theirs->call);
}

void shmemi_report_mismatch(const shmemi_team *team, int pe)
{
    shmemi_purpose mine = record_of(team)->purpose;
    shmemi_call_record theirs;
    report(&mine, read_record(mine.call, team, pe, &theirs) ? &theirs.purpose : &mine, pe);
}

/* The last but one to come tells the PE that is left, which may be waiting for the others. */
static void count_as_finalizing(const char *call)
{
    shmemi_control *own = shmemi_own_control();
    uint64_t n_pes = shmemi_state.job.n_pes, tally;
    uint64_t share = ((uint64_t)shmemi_state.job.my_pe << COUNT_BITS) + 1;
    shmemi_control_add(call, &own->finalizing, share, 0, &tally);
    tally += share;
    if (tally % (1 << COUNT_BITS) != n_pes - 1)
        return;
    uint64_t left = ((n_pes * (n_pes - 1) / 2 << COUNT_BITS) + n_pes - 1 - tally) >> COUNT_BITS;
    shmemi_control_add(call, &own->deserted, 1, (int)left, &tally);
}

/* Tells others that this PE cannot do anything else until they have joined it in the world. */
static void declare_stuck(const shmemi_call_record *own)
{
    shmemi_control *control = shmemi_own_control();
    bool is_final = strcmp(own->purpose.call, SHMEMI_FINAL_CALL) == 0;
    if (shmemi_load_relaxed(&control->stuck_in) == own->number ||
        (!is_final && !shmemi_is_only_thread()))
        return;
    shmemi_store_relaxed(&control->stuck_in, own->number);
    if (is_final)
        count_as_finalizing(own->purpose.call);
}

/* Whether the PE waits for us in the world, and has not begun our exchange. In an active set, that
 * shows in its flag being absent after its quiet. */
static bool awaits_us_in_world(const shmemi_member_wait *waiting, shmemi_call_record *theirs)
{
    const char *call = waiting->wait.call;
    const shmemi_control *own = shmemi_own_control();
    int pe = waiting->wait.pe;
    if (!read_record(call, shmemi_world(), pe, theirs) ||
        theirs->number <= shmemi_load_relaxed(&record_of(shmemi_world())->number) ||
        read_word(call, &own->stuck_in, pe) != theirs->number ||
        (strcmp(theirs->purpose.call, SHMEMI_FINAL_CALL) != 0 && !shmemi_is_only_thread()))
        return false;
    const shmemi_call_record *mine = record_of(waiting->team);
    return waiting->team ? read_word(call, &mine->number, pe) < mine->number
                         : read_word(call, &own->quieted_before, pe) == theirs->number;
}

static void look(shmemi_member_wait *waiting)
{
    const shmemi_team *team = waiting->team;
    const shmemi_call_record *mine = record_of(team);
    shmemi_call_record theirs;
    int pe = waiting->wait.pe;
    if (team && read_record(waiting->wait.call, team, pe, &theirs) &&
        theirs.number == mine->number && theirs.purpose.digest != mine->purpose.digest)
        report(&mine->purpose, &theirs.purpose, pe);
    if (team == shmemi_world()) {
        declare_stuck(mine);
        return;
    }
    /* Twice, so that the caller has looked at its flag in between. */
    bool was_suspect = waiting->suspect;
    waiting->suspect = awaits_us_in_world(waiting, &theirs);
    if (was_suspect && waiting->suspect)
        shmemi_die(waiting->wait.call, "PE %d is in %s of all PEs instead; " REMEDY, pe,
                   theirs.purpose.call);
}

void shmemi_member_wait_turn(shmemi_member_wait *waiting)
{
    shmemi_wait_turn(&waiting->wait);
    uint64_t pause = shmemi_min(shmemi_max(FIRST_LOOK_NS, waiting->looked_ns), LONGEST_PAUSE_NS);
    if (SHMEMI_UNLIKELY(waiting->wait.waited_ns >= waiting->looked_ns + pause)) {
        waiting->looked_ns = waiting->wait.waited_ns;
        look(waiting);
    }
}
