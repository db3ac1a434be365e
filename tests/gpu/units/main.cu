// Several CUDA files and shared libraries see one state, without -rdc.
#include "../gpu.cuh"

#include <dlfcn.h>

using sender = void(int *inbox);
extern "C" {
sender send_from_first, send_from_second, send_from_library;
int *start_job();
}

static void check_sender(sender *send, int *inbox)
{
    send(inbox);
    finish_kernels();
    shmem_barrier_all();
    CHECK_EQ(shmem_int_g(inbox, shmem_my_pe()), 100 + pe_before(1));
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    int *inbox = start_job();
    for (sender *send : {send_from_first, send_from_second, send_from_library})
        check_sender(send, inbox++);

    void *plugin = dlopen(argv[1], RTLD_NOW);
    CHECK(plugin);
    check_sender((sender *)dlsym(plugin, "send_from_plugin"), inbox);
    dlclose(plugin);
    // Growth refills every unit, which must no longer include the unloaded one.
    check_sender(send_from_first, (int *)symmetric(64 * MIB, 0) + 15 * MIB);
    shmem_finalize();
    return 0;
}
