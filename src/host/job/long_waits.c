#include "host/job/long_waits.h"

#include "common/deadline.h"

#include <pthread.h>
#include <string.h>

/* If more threads wait, the shortest waits are left out. */
#define PLACES 16

typedef struct {
    pthread_t thread;
    uint64_t shown_at;
    shmemi_wait_status wait;
} place;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static place places[PLACES];

/* 0 if it is over. */
static uint64_t length_of(const place *entry, uint64_t now)
{
    return entry->shown_at && entry->shown_at + SHMEMI_STALE_NS > now ? entry->wait.waited_ns + 1
                                                                      : 0;
}

void shmemi_show_wait(const shmemi_wait_status *wait)
{
    uint64_t now = shmemi_awake_ns();
    pthread_mutex_lock(&lock);
    place *own = NULL, *shortest = places;
    for (place *entry = places; entry < places + PLACES; entry++) {
        own = entry->shown_at && pthread_equal(entry->thread, pthread_self()) ? entry : own;
        shortest = length_of(entry, now) < length_of(shortest, now) ? entry : shortest;
    }
    if (own || length_of(shortest, now) <= wait->waited_ns)
        *(own ? own : shortest) = (place){pthread_self(), now, *wait};
    pthread_mutex_unlock(&lock);
}

int shmemi_list_long_waits(shmemi_wait_status *waits, int room)
{
    uint64_t now = shmemi_awake_ns();
    bool is_listed[PLACES] = {false};
    int count = 0;
    pthread_mutex_lock(&lock);
    for (; count < room; count++) {
        int longest = -1;
        for (int i = 0; i < PLACES; i++)
            if (!is_listed[i] &&
                length_of(&places[i], now) > (longest < 0 ? 0 : length_of(&places[longest], now)))
                longest = i;
        if (longest < 0)
            break;
        is_listed[longest] = true;
        waits[count] = places[longest].wait;
    }
    pthread_mutex_unlock(&lock);
    return count;
}

void shmemi_forget_long_waits(void)
{
    pthread_mutex_lock(&lock);
    memset(places, 0, sizeof places);
    pthread_mutex_unlock(&lock);
}
