#include "host/watch/wording.h"

#define LONGEST_LIST 40

shmemi_description shmemi_name_pes(hwloc_const_bitmap_t pes)
{
    shmemi_description name;
    char list[LONGEST_LIST + 1];
    int count = hwloc_bitmap_weight(pes);
    if (hwloc_bitmap_list_snprintf(list, sizeof list, pes) <= LONGEST_LIST) {
        snprintf(name.text, sizeof name.text, "PE%s %s", count > 1 ? "s" : "", list);
    } else {
        *strrchr(list, ',') = '\0';
        snprintf(name.text, sizeof name.text, "PEs %s,... (%d in all)", list, count);
    }
    return name;
}

bool shmemi_has_finished(const shmemi_pe_status *pe)
{
    for (size_t i = 0; i < pe->wait_count; i++)
        if (strcmp(pe->waits[i].call, SHMEMI_FINAL_CALL) == 0)
            return true;
    return pe->has_finished;
}

const shmemi_wait_status *shmemi_wait_of(const shmemi_pe_status *pe, shmemi_reading how)
{
    if (pe->liveness != SHMEMI_RUNNING)
        return NULL;
    const shmemi_wait_status *chosen = NULL;
    for (const shmemi_wait_status *wait = pe->waits; wait < pe->waits + pe->wait_count; wait++)
        if (wait->waited_ns >= how.least_ns &&
            (!chosen || (how.waiter && chosen->in_kernel != how.waiter->in_kernel &&
                         wait->in_kernel == how.waiter->in_kernel)))
            chosen = wait;
    return chosen;
}

typedef enum {
    UNREACHABLE,
    STOPPED,
    DEAD,
    FINISHED,
    WAITING,
    BUSY,
    OUTSIDE
} state;

static state state_of(const shmemi_pe_status *pe, shmemi_reading how)
{
    if (pe->liveness == SHMEMI_DEAD)
        return pe->has_finished ? FINISHED : DEAD;
    if (pe->liveness != SHMEMI_RUNNING)
        return pe->liveness == SHMEMI_STOPPED ? STOPPED : UNREACHABLE;
    if (shmemi_has_finished(pe))
        return FINISHED;
    if (shmemi_wait_of(pe, how))
        return WAITING;
    return pe->idle_ns < how.least_ns || (pe->wait_count && !pe->waits->in_kernel) ? BUSY : OUTSIDE;
}

const char *shmemi_state_name(const shmemi_pe_status *pe, shmemi_reading how)
{
    static const char *const names[] = {"unreachable", "stopped", "dead",   "finished",
                                        "waiting",     "busy",    "outside"};
    return names[state_of(pe, how)];
}

static bool is_on_other_team(const shmemi_wait_status *wait, const shmemi_wait_status *waiter)
{
    return waiter && wait->size && waiter->size && strcmp(wait->call, waiter->call) == 0 &&
           (wait->slot != waiter->slot || wait->start != waiter->start);
}

shmemi_description shmemi_describe_state(const shmemi_pe_status *pe, shmemi_reading how,
                                         bool is_plural)
{
    const char *is = is_plural ? "are" : "is", *has = is_plural ? "have" : "has";
    const char *its = is_plural ? "their" : "its";
    const shmemi_wait_status *wait = shmemi_wait_of(pe, how);
    shmemi_description words;
    char *text = words.text;
    size_t room = sizeof words.text;
    state now = state_of(pe, how);
    int used;
    if (now <= STOPPED)
        used = snprintf(text, room, "%s %s", is, shmemi_state_name(pe, how));
    else if (now <= FINISHED)
        used = snprintf(text, room, "%s %s", has, now == DEAD ? "died" : "finished");
    else if (wait)
        used = snprintf(text, room, "%s waiting in %s%s%s", is, wait->call,
                        wait->in_kernel ? " on the GPU" : "",
                        is_on_other_team(wait, how.waiter) ? " of another team" : "");
    else
        used = snprintf(text, room, "%s %s (%s last call was %s)", is,
                        now == BUSY ? "busy elsewhere" : "outside the library", its, pe->last_call);
    if (now >= WAITING && how.waiter && how.waiter->in_kernel && !(wait && wait->in_kernel))
        snprintf(text + used, room - used, "; %s kernel%s %s not started, or not got to the call",
                 its, is_plural ? "s" : "", has);
    return words;
}
