/* A host collective's buffers, which may be any memory, and the work areas that they pass through.
 */
#ifndef SHMEMI_COLL_BUFFERS_H
#define SHMEMI_COLL_BUFFERS_H

#include "host/job/state.h"

typedef struct {
    char *start;
    bool on_gpu;
} shmemi_buffer;

/* Ends the job if it is NULL, or runs past the end of a symmetric segment. */
shmemi_buffer shmemi_checked_buffer(const char *call, const void *start, size_t nbytes);

static inline shmemi_buffer shmemi_buffer_at(shmemi_buffer buffer, size_t offset)
{
    return (shmemi_buffer){buffer.start + offset, buffer.on_gpu};
}

/* For symmetric memory or a work area, and otherwise SHMEMI_NO_OFFER. */
uint64_t shmemi_offered_location(const void *address);

/* From such a location on that PE. */
void shmemi_get_from(const char *call, shmemi_buffer dest, uint64_t location, size_t nbytes, int pe,
                     bool blocking);

/* `area` is in one of this PE's work areas. Both are complete on return. */
void shmemi_copy_in(const char *call, char *area, shmemi_buffer source, size_t nbytes);
void shmemi_copy_out(const char *call, shmemi_buffer dest, const char *area, size_t nbytes);

#endif
