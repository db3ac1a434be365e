#include "device/units.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shmemi_unit *units;
static shmemi_status (*fill_unit)(const shmemi_unit *unit);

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
    unit->next = units;
    units = unit;
    shmemi_status status = fill_unit ? fill_unit(unit) : SHMEMI_OK;
    pthread_mutex_unlock(&lock);
    shmemi_require(work, status);
}

void shmemi_unregister_unit(shmemi_unit *unit)
{
    pthread_mutex_lock(&lock);
    shmemi_unit **place = &units;
    while (*place != unit)
        place = &(*place)->next;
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
        status = fill(unit);
    pthread_mutex_unlock(&lock);
    return status;
}
