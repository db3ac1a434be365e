#include "device/cuda/libcuda.h"

#include "common/basics.h"
#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char load_error[256];

/* cuda.h renames many functions, as cuMemAlloc_v2, and the name after that is the symbol. */
#define SYMBOL(function) #function
#define ENTRY(function) {SYMBOL(function), &shmemi_driver.function},

static void load(void)
{
    const struct {
        const char *symbol;
        void *member;
    } entries[] = {DRIVER_FUNCTIONS(ENTRY)};

    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        snprintf(load_error, sizeof load_error, "there is no CUDA driver (%s)", dlerror());
        return;
    }
    for (size_t i = 0; i < SHMEMI_COUNT_OF(entries); i++) {
        void *function = dlsym(library, entries[i].symbol);
        if (!function)
            snprintf(load_error, sizeof load_error, "the CUDA driver is too old: it lacks %s",
                     entries[i].symbol);
        memcpy(entries[i].member, &function, sizeof function);
    }
}

bool shmemi_has_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !load_error[0];
}

shmemi_status shmemi_driver_load(void)
{
    return shmemi_has_driver() ? SHMEMI_OK : shmemi_fail("%s", load_error);
}
