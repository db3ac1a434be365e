/* PEs whose waits are in the same state form a group, which has a line. A group is held up by the
 * PEs outside it that its members await, so the chain of waits within a barrier or a lock's queue
 * is left out. */
#include "host/watch/diagnosis.h"

#include "common/basics.h"
#include "host/watch/wording.h"

#include <stdlib.h>

/* With these, a report of any size fits a screen. */
#define MOST_GROUPS 10
#define MOST_STATES_IN_LINE 3
#define MOST_IDLE_LINES 6
#define MOST_HOPS 8

typedef struct {
    int pe;
    const shmemi_wait_status *wait;
} waiter;

typedef enum {
    SHOWS_CAUSE,
    AWAITS_NO_PE,
    AWAITS_WAITERS,
    HAS_FINISHED
} urgency;

typedef struct {
    const waiter *members;
    int count;
    urgency urgency;
} group;

typedef struct {
    FILE *out;
    const char *prefix;
    const shmemi_pe_status *pes;
    int n_pes;
    uint64_t least_ns;
    hwloc_bitmap_t unmentioned;
    int *successors; /* by PE: a waiting PE that it waits for, or -1 */
} report;

static hwloc_bitmap_t new_set(void)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set)
        shmemi_die("hwloc_bitmap_alloc", "out of host memory for a report");
    return set;
}

static int compare_states(const waiter *a, const waiter *b)
{
    return memcmp(a->wait, b->wait, offsetof(shmemi_wait_status, pe));
}

static int by_state(const void *a, const void *b)
{
    int order = compare_states(a, b);
    return order ? order : ((const waiter *)a)->pe - ((const waiter *)b)->pe;
}

static int by_urgency(const void *left, const void *right)
{
    const group *a = left, *b = right;
    return a->urgency != b->urgency ? (int)a->urgency - (int)b->urgency
                                    : a->members->pe - b->members->pe;
}

static bool is_pe(const report *all, int64_t pe)
{
    return pe >= 0 && pe < all->n_pes;
}

static bool waits(const report *all, int pe)
{
    return shmemi_wait_of(&all->pes[pe], (shmemi_reading){all->least_ns, NULL}) &&
           !shmemi_has_finished(&all->pes[pe]);
}

/* A PE that has stopped within a collective may have let some members finish it. Otherwise none
 * has, so all that are not in it are missing. */
static void find_awaited(const report *all, const group *some, hwloc_bitmap_t members,
                         hwloc_bitmap_t awaited)
{
    const shmemi_wait_status *wait = some->members->wait;
    hwloc_bitmap_zero(members);
    hwloc_bitmap_zero(awaited);
    bool all_run = true;
    for (const waiter *one = some->members; one < some->members + some->count; one++) {
        hwloc_bitmap_set(members, one->pe);
        if (is_pe(all, one->wait->pe)) {
            hwloc_bitmap_set(awaited, one->wait->pe);
            all_run &= all->pes[one->wait->pe].liveness == SHMEMI_RUNNING;
        }
    }
    for (int64_t rank = 0; all_run && wait->stride && rank < wait->size; rank++)
        if (is_pe(all, wait->start + rank * wait->stride))
            hwloc_bitmap_set(awaited, wait->start + rank * wait->stride);
    hwloc_bitmap_andnot(awaited, awaited, members);
}

static void rate(report *all, group *some, hwloc_const_bitmap_t awaited)
{
    int successor = -1;
    some->urgency = hwloc_bitmap_iszero(awaited) ? AWAITS_NO_PE : AWAITS_WAITERS;
    for (int pe = hwloc_bitmap_first(awaited); pe >= 0; pe = hwloc_bitmap_next(awaited, pe)) {
        if (!waits(all, pe))
            some->urgency = SHOWS_CAUSE;
        else if (successor < 0)
            successor = pe;
    }
    if (strcmp(some->members->wait->call, SHMEMI_FINAL_CALL) == 0) {
        some->urgency = HAS_FINISHED;
        return;
    }
    for (const waiter *one = some->members; one < some->members + some->count; one++) {
        bool within = some->urgency == AWAITS_NO_PE && is_pe(all, one->wait->pe);
        if (all->successors[one->pe] < 0)
            all->successors[one->pe] = within ? one->wait->pe : successor;
    }
}

/* Moves those that are in the first one's state from `pes` to `alike`, and returns its words. */
static shmemi_description take_alike(const report *all, shmemi_reading how, hwloc_bitmap_t pes,
                                     hwloc_bitmap_t alike)
{
    const shmemi_pe_status *first = &all->pes[hwloc_bitmap_first(pes)];
    shmemi_description words = shmemi_describe_state(first, how, false);
    hwloc_bitmap_zero(alike);
    for (int pe = hwloc_bitmap_first(pes); pe >= 0; pe = hwloc_bitmap_next(pes, pe))
        if (strcmp(shmemi_describe_state(&all->pes[pe], how, false).text, words.text) == 0)
            hwloc_bitmap_set(alike, pe);
    hwloc_bitmap_andnot(pes, pes, alike);
    return shmemi_describe_state(first, how, hwloc_bitmap_weight(alike) > 1);
}

/* Those that wait themselves come last, as they are not the cause. */
static void print_awaited(const report *all, const shmemi_wait_status *wait, hwloc_bitmap_t awaited)
{
    hwloc_bitmap_t next = new_set(), alike = new_set();
    for (int states = 0; states < MOST_STATES_IN_LINE && !hwloc_bitmap_iszero(awaited); states++) {
        hwloc_bitmap_copy(next, awaited);
        for (int pe = hwloc_bitmap_first(awaited); pe >= 0; pe = hwloc_bitmap_next(awaited, pe))
            if (waits(all, pe))
                hwloc_bitmap_clr(next, pe);
        if (hwloc_bitmap_iszero(next))
            hwloc_bitmap_copy(next, awaited);
        shmemi_description words =
            take_alike(all, (shmemi_reading){all->least_ns, wait}, next, alike);
        fprintf(all->out, "%s%s, which %s", states ? ", and " : "", shmemi_name_pes(alike).text,
                words.text);
        hwloc_bitmap_andnot(awaited, awaited, alike);
        hwloc_bitmap_andnot(all->unmentioned, all->unmentioned, alike);
    }
    if (!hwloc_bitmap_iszero(awaited))
        fprintf(all->out, ", and %s", shmemi_name_pes(awaited).text);
    hwloc_bitmap_free(next);
    hwloc_bitmap_free(alike);
}

static void print_group(const report *all, const group *some, hwloc_const_bitmap_t members,
                        hwloc_bitmap_t awaited)
{
    const shmemi_wait_status *wait = some->members->wait;
    for (const waiter *one = some->members; one < some->members + some->count; one++)
        wait = one->wait->waited_ns > wait->waited_ns ? one->wait : wait;
    double seconds = (double)wait->waited_ns / SHMEMI_SECOND;
    fprintf(all->out, "%s%s %s waited %.*f s in %s for ", all->prefix,
            shmemi_name_pes(members).text, hwloc_bitmap_weight(members) > 1 ? "have" : "has",
            seconds < 1, seconds < 1 ? seconds : (double)(uint64_t)seconds,
            shmemi_name_call(wait).text);
    if (wait->pe < 0 || wait->what == SHMEMI_AWAITING_THREAD)
        fputs(shmemi_describe_wait(wait).text, all->out);
    else if (wait->what == SHMEMI_AWAITING_LOCK)
        fprintf(all->out, "the lock at %#lx, held by ", wait->address);
    else if (wait->what != SHMEMI_AWAITING_ARRIVAL)
        fputs("transfers with ", all->out);
    if (wait->pe >= 0 && wait->what != SHMEMI_AWAITING_THREAD && hwloc_bitmap_iszero(awaited))
        fputs(some->count > 1 ? "each other" : "itself", all->out);
    print_awaited(all, wait, awaited);
    fputc('\n', all->out);
}

/* Returns a PE of a cycle, or -1. */
static int find_cycle(const report *all)
{
    int *walks = shmemi_new(all->n_pes, sizeof *walks), found = -1;
    for (int start = 0; start < all->n_pes && found < 0; start++) {
        int pe = start;
        for (; pe >= 0 && !walks[pe]; pe = all->successors[pe])
            walks[pe] = start + 1;
        if (pe >= 0 && walks[pe] == start + 1 && all->successors[pe] != pe)
            found = pe;
    }
    free(walks);
    return found;
}

static void print_cycle(const report *all)
{
    int first = find_cycle(all), hops = 0;
    if (first < 0)
        return;
    hwloc_bitmap_t cycle = new_set();
    for (int pe = first; !hwloc_bitmap_isset(cycle, pe); pe = all->successors[pe])
        hwloc_bitmap_set(cycle, pe);
    first = hwloc_bitmap_first(cycle);
    fprintf(all->out, "%s%s wait in a cycle: %d", all->prefix, shmemi_name_pes(cycle).text, first);
    for (int pe = all->successors[first]; pe != first; pe = all->successors[pe])
        if (hops++ <= MOST_HOPS)
            fprintf(all->out, hops > MOST_HOPS ? " for ..." : " for %d", pe);
    fprintf(all->out, " for %d\n", first);
    hwloc_bitmap_free(cycle);
}

/* Any of them may be the one that should have set a value. */
static void print_idle(const report *all, const shmemi_wait_status *wait)
{
    hwloc_bitmap_t alike = new_set(), left = all->unmentioned;
    for (int lines = 0; lines < MOST_IDLE_LINES && !hwloc_bitmap_iszero(left); lines++) {
        shmemi_description words =
            take_alike(all, (shmemi_reading){all->least_ns, wait}, left, alike);
        fprintf(all->out, "%s%s %s\n", all->prefix, shmemi_name_pes(alike).text, words.text);
    }
    if (!hwloc_bitmap_iszero(left))
        fprintf(all->out, "%s%s: in other states, which shmem-status lists\n", all->prefix,
                shmemi_name_pes(left).text);
    hwloc_bitmap_free(alike);
}

static int list_waiters(const report *all, waiter *waiters)
{
    int count = 0;
    for (int pe = 0; pe < all->n_pes; pe++) {
        const shmemi_pe_status *status = &all->pes[pe];
        for (size_t i = 0; status->liveness == SHMEMI_RUNNING && i < status->wait_count; i++)
            if (status->waits[i].waited_ns >= all->least_ns)
                waiters[count++] = (waiter){pe, &status->waits[i]};
    }
    qsort(waiters, count, sizeof *waiters, by_state);
    return count;
}

static int form_groups(report *all, const waiter *waiters, int waiter_count, group *groups)
{
    hwloc_bitmap_t members = new_set(), awaited = new_set();
    int count = 0;
    for (const waiter *one = waiters; one < waiters + waiter_count; one++) {
        if (count == 0 || compare_states(one, one - 1) != 0)
            groups[count++].members = one;
        groups[count - 1].count++;
        hwloc_bitmap_clr(all->unmentioned, one->pe);
    }
    for (group *some = groups; some < groups + count; some++) {
        find_awaited(all, some, members, awaited);
        rate(all, some, awaited);
    }
    qsort(groups, count, sizeof *groups, by_urgency);
    hwloc_bitmap_free(members);
    hwloc_bitmap_free(awaited);
    return count;
}

static void print_groups(const report *all, const group *groups, int count)
{
    hwloc_bitmap_t members = new_set(), awaited = new_set();
    for (int i = 0; i < count && i < MOST_GROUPS; i++) {
        find_awaited(all, &groups[i], members, awaited);
        print_group(all, &groups[i], members, awaited);
    }
    hwloc_bitmap_zero(members);
    for (int i = MOST_GROUPS; i < count; i++)
        for (int k = 0; k < groups[i].count; k++)
            hwloc_bitmap_set(members, groups[i].members[k].pe);
    if (count > MOST_GROUPS)
        fprintf(all->out, "%s%s: in other waits, which shmem-status lists\n", all->prefix,
                shmemi_name_pes(members).text);
    hwloc_bitmap_free(members);
    hwloc_bitmap_free(awaited);
}

void shmemi_diagnose(FILE *out, const char *prefix, const shmemi_pe_status *pes, int n_pes,
                     uint64_t least_ns)
{
    report all = {out, prefix, pes, n_pes, least_ns, new_set(), shmemi_new(n_pes, sizeof(int))};
    waiter *waiters = shmemi_new((size_t)n_pes * SHMEMI_MOST_SHOWN_WAITS, sizeof *waiters);
    hwloc_bitmap_set_range(all.unmentioned, 0, n_pes - 1);
    memset(all.successors, -1, n_pes * sizeof(int));
    int waiter_count = list_waiters(&all, waiters);
    group *groups = shmemi_new(waiter_count, sizeof *groups);
    int count = form_groups(&all, waiters, waiter_count, groups);

    print_groups(&all, groups, count);
    print_cycle(&all);
    print_idle(&all, count && groups->urgency == AWAITS_NO_PE ? groups->members->wait : NULL);
    free(groups);
    free(waiters);
    free(all.successors);
    hwloc_bitmap_free(all.unmentioned);
}
