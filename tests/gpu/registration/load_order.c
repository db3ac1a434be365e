/* Units of linked device code are filled once CUDA knows them, and dropped before it forgets them.
 * This needs no GPU: the linker routes the two libraries' calls of CUDA through here. */
#include "check.h"

#include "device/cuda/units.h"

#include <dlfcn.h>

#define UNITS_PER_LIBRARY 2

static struct {
    const char *path;
    void *handle;
    bool known_to_cuda;
    int fills;
} libraries[2];
static int current;

static shmemi_status fill(const shmemi_unit *unit)
{
    Dl_info file;
    CHECK(dladdr(unit, &file));
    int index = strcmp(file.dli_fname, libraries[0].path) != 0;
    if (!libraries[index].known_to_cuda)
        return shmemi_fail("CUDA does not know %s", file.dli_fname);
    libraries[index].fills++;
    return SHMEMI_OK;
}

static void load(int index)
{
    current = index;
    libraries[index].fills = 0;
    libraries[index].handle = dlopen(libraries[index].path, RTLD_NOW);
    if (!libraries[index].handle)
        check_failed(libraries[index].path, 0, dlerror());
    CHECK_EQ(libraries[index].fills, UNITS_PER_LIBRARY);
}

void on_registered(void **binary) __asm__("__wrap___cudaRegisterFatBinaryEnd");
void on_registered(void **binary)
{
    int index = current;
    (void)binary;
    /* The heap may grow, and another library be loaded, among the constructors. */
    CHECK_EQ(shmemi_units_fill(fill), SHMEMI_OK);
    if (index == 0)
        load(1);
    libraries[index].known_to_cuda = true;
}

void on_unregistered(void **binary) __asm__("__wrap___cudaUnregisterFatBinary");
void on_unregistered(void **binary)
{
    (void)binary;
    libraries[current].known_to_cuda = false;
    CHECK_EQ(shmemi_units_fill(fill), SHMEMI_OK);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    libraries[0].path = argv[1];
    libraries[1].path = argv[2];
    CHECK_EQ(shmemi_units_fill(fill), SHMEMI_OK);
    for (int round = 0; round < 2; round++) {
        load(0);
        CHECK(shmemi_is_cuda_program());
        for (current = 0; current < 2; current++) {
            CHECK_EQ(dlclose(libraries[current].handle), 0);
            CHECK(!libraries[current].known_to_cuda);
        }
        CHECK(!shmemi_is_cuda_program());
    }
    return 0;
}
