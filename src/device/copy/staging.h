/* Copies between the network and GPU memory. */
#ifndef SHMEMI_COPY_STAGING_H
#define SHMEMI_COPY_STAGING_H

#include "device/cuda/context.h"

/* These are those of shmemi_stager. */
bool shmemi_staging_write(void *gpu_dest, shmemi_rows rows, const void *bytes, size_t nbytes,
                          bool continues, uint64_t *ticket);
bool shmemi_staging_write_packets(shmemi_packet *gpu_dest, const void *bytes, size_t nbytes,
                                  uint32_t flag, uint64_t *ticket);
const char *shmemi_staging_read(const void *gpu_source, shmemi_rows rows, size_t nbytes,
                                uint64_t *ticket);
void shmemi_staging_release(const char *piece, size_t nbytes);
char *shmemi_staging_lend(const void *gpu_dest);
uint64_t shmemi_staging_write_lent(void *gpu_dest, const char *buffer, size_t nbytes);
bool shmemi_staging_finished(uint64_t ticket);
void shmemi_staging_show_direct_writes(void);
void shmemi_staging_push(void);
void shmemi_staging_pop(void);
void shmemi_staging_open(void);
shmemi_status shmemi_staging_prepare(void);

/* For one thread at a time. Waits for the writes before it, and needs no room in the stager. */
uint32_t shmemi_staging_peek(const uint32_t *gpu_word);
shmemi_context_guard shmemi_enter_staging(void);
void shmemi_staging_close(bool context_lives);

#endif
