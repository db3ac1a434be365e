#include "mpi_owner.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

static bool owns_mpi;

void end_mpi_at_unload(void)
{
    owns_mpi = true;
}

/* A dlopen during exit() runs this again. */
__attribute__((constructor)) static void load(void)
{
    if (owns_mpi)
        abort();
}

__attribute__((destructor)) static void unload(void)
{
    if (owns_mpi)
        MPI_Finalize();
}
