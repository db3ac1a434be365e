/* The traffic that the host, a stream and a kernel can each make, and the data that it carries. */
#ifndef CHECK_ORIGIN_H
#define CHECK_ORIGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CHECK_SHARED static inline __host__ __device__
#else
#define CHECK_SHARED static inline
#endif

/* A message that takes longer is lost. */
#define CHECK_PATIENCE_NS UINT64_C(3000000000)
#define CHECK_MOST_PIECES 12
#define CHECK_LONGEST_MESSAGE ((size_t)1 << 20)
/* What a PE adds to its own counter, while its peer adds 1. */
#define CHECK_OWN_STEP ((uint64_t)1 << 32)

/* Symmetric memory in one heap. The source holds this PE's pattern, and never changes. */
typedef struct {
    char *source, *inbox;
    size_t nbytes;     /* of each */
    uint64_t *arrival; /* a word for each style */
    uint64_t *counter;
    bool on_device;
} check_arena;

typedef struct {
    size_t to, from, nbytes;
} check_piece;

/* From a source to an inbox. */
typedef struct {
    check_piece pieces[CHECK_MOST_PIECES];
    unsigned count, repeats;
    int peer;
    bool gets;
} check_moves;

/* How a message announces its data. */
enum {
    CHECK_BY_SIGNAL,
    CHECK_BY_FENCE,
    CHECK_STYLES
};

/* Two PEs answer each other's messages, so the receiver is always watching when one arrives. */
typedef struct {
    uint64_t first; /* messages have numbers, none of which comes twice */
    unsigned count;
    int peer;
    bool leads, with_data;
} check_rally;

typedef struct {
    unsigned received; /* a rally ends at the first that is lost */
    unsigned early[CHECK_STYLES];
} check_score;

/* All traffic is complete on return. */
typedef struct {
    unsigned longest_batch;
    void (*move)(const check_arena *arena, const check_moves *moves);
    check_score (*rally)(const check_arena *arena, check_rally rally);
    /* Adds to both PEs' counters `count` times, after `done` earlier times. Returns how many of the
     * fetched values were wrong. */
    unsigned (*add)(const check_arena *arena, int peer, unsigned done, unsigned count);
} check_origin;

/* No two words of a job's sources are equal, and no byte of one tells much about the next. */
CHECK_SHARED uint64_t check_pattern(int pe, size_t word)
{
    uint64_t bits = ((uint64_t)(pe + 1) << 32 | word) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 29;
}

typedef struct {
    int style;
    size_t first_word, words; /* of the sender's source */
} check_message;

/* This many in a row have each style with each size. */
#define CHECK_MESSAGE_KINDS 8

/* The sizes take different ways through the library. Each message starts at another word, so that
 * what the last one left cannot pass for it. */
CHECK_SHARED check_message check_message_of(check_rally rally, uint64_t number)
{
    check_message message = {CHECK_BY_SIGNAL, 0, 0};
    if (!rally.with_data)
        return message;
    unsigned size = (unsigned)(number / CHECK_STYLES % 4);
    message.style = (int)(number % CHECK_STYLES);
    message.first_word = 2 * (number % 65521);
    message.words = size == 0 ? 1 : CHECK_LONGEST_MESSAGE / sizeof(uint64_t) >> 4 * (3 - size);
    return message;
}

/* What the module of gpu_origins.cu exports, as check_gpu. */
typedef struct {
    /* After the GPU is bound. Gives CUDA's versions. */
    void (*open)(int *driver, int *runtime);
    void (*close)(void);
    check_origin stream, kernel;
} check_gpu_origins;

#endif
