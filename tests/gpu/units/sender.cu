// Built four times: into the program twice, into a linked library and into one loaded later. Each
// copy has its own state, and SENDER names its entry.
#include "job.h"

static __global__ void send(int *inbox)
{
    shmem_int_p(inbox, 100 + shmem_my_pe(), pe_after(1));
}

extern "C" void SENDER(int *inbox)
{
    send<<<1, 1>>>(inbox);
}
