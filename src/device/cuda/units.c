#include "device/cuda/units.h"

#include "device/cuda/constructors.h"

#include <pthread.h>
#include <stdlib.h>

/* A unit compiled with -rdc, while the constructors of its executable or library run. */
typedef struct loading {
    struct loading *next;
    const shmemi_unit *unit;
    void (*loaded)(void);
} loading;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shmemi_unit *units;
static loading *loadings;
static shmemi_status (*fill_unit)(const shmemi_unit *unit);

static shmemi_unit **place_of(const shmemi_unit *unit)
{
    shmemi_unit **place = &units;
    while (*place && *place != unit)
        place = &(*place)->next;
    return place;
}

static loading **loading_of(const shmemi_unit *unit)
{
    loading **place = &loadings;
    while (*place && (*place)->unit != unit)
        place = &(*place)->next;
    return place;
}

/* CUDA may not know a unit that is still loading, which will be registered again. */
static shmemi_status try_to_fill(const shmemi_unit *unit)
{
    shmemi_status status = fill_unit ? fill_unit(unit) : SHMEMI_OK;
    return *loading_of(unit) ? SHMEMI_OK : status;
}

static void finish_loading(void *argument)
{
    loading *entry = argument;
    pthread_mutex_lock(&lock);
    *loading_of(entry->unit) = entry->next;
    pthread_mutex_unlock(&lock);
    entry->loaded();
    free(entry);
}

void shmemi_await_unit(const shmemi_unit *unit, void (*loaded)(void))
{
    loading *entry = shmemi_new(1, sizeof *entry);
    pthread_mutex_lock(&lock);
    if (shmemi_after_constructors(unit, finish_loading, entry) == SHMEMI_OK) {
        *entry = (loading){loadings, unit, loaded};
        loadings = entry;
    } else {
        /* Before a GPU is bound, nothing is lost. */
        if (fill_unit)
            shmemi_warn("device code that was compiled with -rdc may not load: %s; load it before "
                        "shmem_init",
                        shmemi_failure());
        free(entry);
    }
    pthread_mutex_unlock(&lock);
}

void shmemi_register_unit(shmemi_unit *unit)
{
    const char *work = "loading device code";
    if (unit->abi != SHMEMI_DEVICE_ABI)
        shmemi_die(
            work,
            "it was compiled with the headers of Causeway %s, which do not suit this library, "
            "Causeway %s; recompile it",
            unit->version, SHMEMI_VERSION_STRING);
    pthread_mutex_lock(&lock);
    if (!*place_of(unit)) {
        unit->next = units;
        units = unit;
    }
    shmemi_status status = try_to_fill(unit);
    pthread_mutex_unlock(&lock);
    shmemi_require(work, status);
}

void shmemi_unregister_unit(shmemi_unit *unit)
{
    pthread_mutex_lock(&lock);
    shmemi_unit **place = place_of(unit);
    if (*place)
        *place = unit->next;
    pthread_mutex_unlock(&lock);
}

bool shmemi_is_cuda_program(void)
{
    pthread_mutex_lock(&lock);
    const shmemi_unit *unit = units;
    while (unit && unit->internal)
        unit = unit->next;
    pthread_mutex_unlock(&lock);
    return unit;
}

shmemi_status shmemi_units_fill(shmemi_status (*fill)(const shmemi_unit *unit))
{
    shmemi_status status = SHMEMI_OK;
    pthread_mutex_lock(&lock);
    fill_unit = fill;
    for (const shmemi_unit *unit = units; fill && unit && status == SHMEMI_OK; unit = unit->next)
        status = try_to_fill(unit);
    pthread_mutex_unlock(&lock);
    return status;
}
