/* Device code that a program loads at run time. It has no constructor to register it. */
#include "device/cuda/context.h"
#include "device/cuda/libcuda.h"

#include <pthread.h>
#include <stdlib.h>

#define TEXT(name) #name
#define NAME_OF(symbol) TEXT(symbol)

typedef struct module_unit {
    shmemi_unit unit;
    shmemi_module_kind kind;
    void *handle;
    CUdeviceptr state; /* of a CUmodule, which belongs to one context */
    struct module_unit *next;
} module_unit;

static const char *const nouns[] = {[SHMEMI_CUMODULE] = "module", [SHMEMI_CULIBRARY] = "library"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static module_unit *modules;

/* In the current context. */
static CUresult find_state(shmemi_module_kind kind, void *handle, CUdeviceptr *state)
{
    const char *name = NAME_OF(SHMEMI_STATE_SYMBOL);
    return kind == SHMEMI_CULIBRARY ? shmemi_driver.cuLibraryGetGlobal(state, NULL, handle, name)
                                    : shmemi_driver.cuModuleGetGlobal(state, NULL, handle, name);
}

static const char *upload(const shmemi_unit *unit, const shmemi_device_state *state, void *stream)
{
    const module_unit *entry = (const module_unit *)unit;
    CUdeviceptr on_gpu = entry->state;
    CUresult result = on_gpu ? CUDA_SUCCESS : find_state(entry->kind, entry->handle, &on_gpu);
    if (result == CUDA_SUCCESS)
        result = shmemi_driver.cuMemcpyHtoDAsync(on_gpu, state, sizeof *state, stream);
    const char *reason = NULL;
    if (result != CUDA_SUCCESS)
        shmemi_driver.cuGetErrorString(result, &reason);
    return reason;
}

static module_unit **place_of(shmemi_module_kind kind, const void *handle)
{
    module_unit **place = &modules;
    while (*place && ((*place)->kind != kind || (*place)->handle != handle))
        place = &(*place)->next;
    return place;
}

static void forget(module_unit **place)
{
    module_unit *entry = *place;
    *place = entry->next;
    shmemi_unregister_unit(&entry->unit);
    free(entry);
}

/* A CUlibrary has a state in each context, and may come before there is any. It is then looked at
 * when a GPU is bound. */
static CUresult examine(shmemi_module_kind kind, void *handle, CUdeviceptr *module_state)
{
    if (kind == SHMEMI_CUMODULE)
        return find_state(kind, handle, module_state);
    if (!shmemi_cuda.context)
        return shmemi_gpu_has_current() ? find_state(kind, handle, &(CUdeviceptr){0})
                                        : CUDA_SUCCESS;
    shmemi_context_guard guard = shmemi_enter_gpu();
    CUresult result = find_state(kind, handle, &(CUdeviceptr){0});
    shmemi_leave_context(guard);
    return result;
}

shmemi_status shmemi_module_add(shmemi_module_kind kind, void *handle)
{
    if (!handle)
        return shmemi_fail("the %s is NULL", nouns[kind]);
    if (shmemi_driver_load())
        return SHMEMI_FAILED;
    CUdeviceptr state = 0;
    CUresult result = examine(kind, handle, &state);
    if (result == CUDA_ERROR_NOT_FOUND)
        return shmemi_fail("the %s was not compiled with the shmem.h of Causeway %s, or was "
                           "compiled with -rdc",
                           nouns[kind], SHMEMI_VERSION_STRING);
    if (shmemi_driver_check(result, "looking for its state, CUDA") != SHMEMI_OK)
        return SHMEMI_FAILED;

    pthread_mutex_lock(&lock);
    if (*place_of(kind, handle))
        forget(place_of(kind, handle));
    module_unit *entry = shmemi_new(1, sizeof *entry);
    *entry = (module_unit){{SHMEMI_DEVICE_ABI, SHMEMI_VERSION_STRING, false, upload, NULL},
                           kind,
                           handle,
                           state,
                           modules};
    modules = entry;
    shmemi_register_unit(&entry->unit);
    pthread_mutex_unlock(&lock);
    return SHMEMI_OK;
}

shmemi_status shmemi_module_remove(shmemi_module_kind kind, void *handle)
{
    pthread_mutex_lock(&lock);
    module_unit **place = place_of(kind, handle);
    bool known = *place;
    if (known)
        forget(place);
    pthread_mutex_unlock(&lock);
    return known ? SHMEMI_OK : shmemi_fail("%s %p is not initialized", nouns[kind], handle);
}

void shmemi_modules_remove_all(void)
{
    pthread_mutex_lock(&lock);
    while (modules)
        forget(&modules);
    pthread_mutex_unlock(&lock);
}
