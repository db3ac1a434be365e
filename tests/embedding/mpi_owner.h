/* A shared library whose destructor finalizes MPI, as a static C++ object's does. */
#ifndef TEST_MPI_OWNER_H
#define TEST_MPI_OWNER_H

void end_mpi_at_unload(void);

#endif
