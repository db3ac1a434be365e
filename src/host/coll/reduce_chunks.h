/* Reducing in the team's work area on the host, which serves any buffers and any path. */
#ifndef SHMEMI_COLL_REDUCE_CHUNKS_H
#define SHMEMI_COLL_REDUCE_CHUNKS_H

#include "host/coll/buffers.h"
#include "host/coll/pe_set.h"
#include "host/coll/reducers.h"

typedef struct {
    shmemi_pe_set set;
    shmemi_reducer reducer;
    shmemi_reduce_args args;
    shmemi_buffer dest, source;
} shmemi_reduction;

void shmemi_reduce_by_packets(const shmemi_reduction *run);
/* The caller has begun an exchange. */
void shmemi_reduce_in_chunks(const shmemi_reduction *run);

#endif
