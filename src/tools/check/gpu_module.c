#include "tools/check/gpu_module.h"

#include "tools/check/job.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODULE "/libexec/shmem/check-gpu.so"

#ifdef CHECK_HAS_CUDA
static const bool has_module = true;
#else
static const bool has_module = false;
#endif

const check_gpu_origins *check_load_gpu_origins(void)
{
    char program[PATH_MAX], path[PATH_MAX + sizeof MODULE];
    if (!has_module)
        return NULL;
    /* From this program's own place, so that it is right after a move. */
    if (!realpath("/proc/self/exe", program))
        check_die("cannot resolve /proc/self/exe: %s", strerror(errno));
    snprintf(path, sizeof path, "%s" MODULE, dirname(dirname(program)));
    void *module = dlopen(path, RTLD_NOW);
    const check_gpu_origins *origins = module ? dlsym(module, "check_gpu") : NULL;
    if (!origins)
        check_die("%s; install Causeway again, or give --origin host", dlerror());
    return origins;
}
