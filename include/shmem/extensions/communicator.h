/* Starting on an MPI communicator. The program links MPI; the library does not. The builtins keep
 * the names of stdlib.h out of the program. */
#ifndef SHMEMX_COMMUNICATOR_H
#define SHMEMX_COMMUNICATOR_H

#include "embedding.h"

#include <mpi.h>

static inline int shmemi_mpi_is_over(void)
{
    int over = 1;
    MPI_Finalized(&over);
    return over;
}

static inline int shmemi_mpi_allgather(void *all, const void *mine, size_t nbytes, void *comm)
{
    return MPI_Allgather(mine, (int)nbytes, MPI_BYTE, all, (int)nbytes, MPI_BYTE,
                         *(MPI_Comm *)comm);
}

static inline int shmemi_mpi_barrier(void *comm)
{
    return shmemi_mpi_is_over() ? -1 : MPI_Barrier(*(MPI_Comm *)comm);
}

static inline void shmemi_mpi_abort(int status, void *comm)
{
    if (!shmemi_mpi_is_over())
        MPI_Abort(*(MPI_Comm *)comm, status);
}

static inline void shmemi_mpi_release(void *comm)
{
    if (!shmemi_mpi_is_over())
        MPI_Comm_free((MPI_Comm *)comm);
    __builtin_free(comm);
}

/* Collective over `comm`, whose ranks become the PEs. It is duplicated, so the caller may free it.
 * Call shmem_finalize before MPI_Finalize. */
static inline void shmemx_init_mpi(MPI_Comm comm)
{
    MPI_Comm *own = (MPI_Comm *)__builtin_malloc(sizeof(MPI_Comm));
    shmemx_bootstrap_t bootstrap = {
        0, 0, shmemi_mpi_allgather, shmemi_mpi_barrier, shmemi_mpi_abort, shmemi_mpi_release, own};
    if (!own || MPI_Comm_dup(comm, own) != MPI_SUCCESS)
        MPI_Abort(comm, 1);
    MPI_Comm_rank(comm, &bootstrap.my_pe);
    MPI_Comm_size(comm, &bootstrap.n_pes);
    shmemx_init_with(&bootstrap);
}

#endif
