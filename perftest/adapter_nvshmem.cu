// NVSHMEM starts from MPI, whose own start is not counted against it.
#include "adapter.h"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

void adapter_prepare()
{
    MPI_Init(nullptr, nullptr);
}

void adapter_init(bool)
{
    static MPI_Comm world = MPI_COMM_WORLD;
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    attributes.mpi_comm = &world;
    if (nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attributes) != 0)
        MPI_Abort(world, 1);
}

void adapter_finalize()
{
    nvshmem_finalize();
    MPI_Finalize();
}

void *adapter_malloc(size_t nbytes, bool on_gpu)
{
    return on_gpu ? nvshmem_malloc(nbytes) : nullptr;
}
