#include "device/cuda/driver.h"

#include "common/basics.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

driver_functions shmemi_driver;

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

const char *shmemi_driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_error[0] ? load_error : NULL;
}

shmemi_status shmemi_driver_check(CUresult result, const char *function)
{
    if (SHMEMI_LIKELY(result == CUDA_SUCCESS))
        return SHMEMI_OK;
    const char *reason = NULL;
    shmemi_driver.cuGetErrorString(result, &reason);
    return shmemi_fail("%s reports: %s", function, reason ? reason : "unknown error");
}
