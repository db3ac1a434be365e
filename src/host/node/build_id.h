/* Telling executables apart. */
#ifndef SHMEMI_NODE_BUILD_ID_H
#define SHMEMI_NODE_BUILD_ID_H

#include <stdint.h>

/* A digest of its build id or, without one, of its file. */
uint64_t shmemi_program_identity(void);

#endif
