/* Digests of bytes, which tell things apart but resist no attack. */
#ifndef SHMEMI_COMMON_DIGEST_H
#define SHMEMI_COMMON_DIGEST_H

#include "common/basics.h"

#include <shmem/detail/team_desc.h>
#include <string.h>

/* `digest` is a constant or an earlier result. */
static inline uint64_t shmemi_digest(uint64_t digest, const void *bytes, size_t nbytes)
{
    for (size_t at = 0; at < nbytes; at += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, shmemi_min(nbytes - at, sizeof word));
        digest = shmemi_mix(digest, word);
    }
    return digest;
}

/* For a record that may be read while it changes, and so is sealed by its digest. */

static inline void shmemi_store_words(void *dest, const void *source, size_t nbytes)
{
    for (size_t i = 0; i < nbytes / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, (const uint64_t *)source + i, sizeof word);
        shmemi_store_relaxed((uint64_t *)dest + i, word);
    }
}

static inline bool shmemi_are_words(const void *source, size_t nbytes)
{
    return ((uintptr_t)source | nbytes) % sizeof(uint64_t) == 0;
}

/* `dest` need not be aligned. */
static inline void shmemi_load_words(void *dest, const void *source, size_t nbytes)
{
    for (size_t i = 0; i < nbytes / sizeof(uint64_t); i++) {
        uint64_t word = shmemi_load_relaxed((const uint64_t *)source + i);
        memcpy((char *)dest + i * sizeof word, &word, sizeof word);
    }
}

#endif
