/* The harness: options, buffers with checked data, and timing. */
#ifndef BENCH_H
#define BENCH_H

#include "adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __CUDACC__
#define BENCH_INLINE static inline __host__ __device__
#else
#define BENCH_INLINE static inline
#endif

typedef enum {
    FROM_HOST,
    FROM_STREAM,
    FROM_THREAD,
    FROM_WARP,
    FROM_BLOCK,
    ORIGINS
} origin;

typedef enum {
    PUT,
    GET,
    DIRECTIONS
} direction;

typedef enum {
    CALL_P,
    CALL_PUT,
    CALL_PUT_NBI,
    CALL_PUT_SIGNAL,
    CALL_GET_NBI,
    /* The rest are measured in kernels only. */
    CALL_G,
    CALL_SIGNAL,
    CALL_PACKET,
    CALL_ADD,
    CALL_FETCH_ADD,
    CALL_BARE,
    CALLS,
    CALL_NONE = CALLS /* the kernel leaves the sending to its stream */
} call;

typedef enum {
    COALESCED,
    SCATTERED,
    ONE_WORD,
    LAYOUTS
} layout;

typedef enum {
    FETCH,
    SWAP,
    COMPARE_SWAP,
    FETCH_INC,
    FETCH_ADD,
    FETCH_AND,
    FETCH_OR,
    FETCH_XOR,
    SET,
    INC,
    ADD,
    AND,
    OR,
    XOR,
    ATOMICS
} atomic_kind;

typedef enum {
    BY_ONE_QUIET,
    BY_EVERY_QUIET,
    BY_PE_QUIET,
    BY_LOCAL,
    BY_BARRIER,
    BY_SIGNAL,
    BY_LOCK,
    COMPLETIONS
} completion;

typedef enum {
    TEAM_SYNC,
    BROADCAST,
    COLLECT,
    FIXED_COLLECT,
    ALL_TO_ALL,
    STRIDED_ALL_TO_ALL,
    UNEVEN_ALL_TO_ALL,
    SUM,
    REDUCE_SCATTER,
    INSCAN,
    EXSCAN,
    COLLECTIVES
} collective_kind;

/* X(name, type) for the elements that are summed. All else is measured on floats. */
#define BENCH_TYPES(X)     \
    X(float, float)        \
    X(double, double)      \
    X(half, shmemx_half_t) \
    X(bfloat16, shmemx_bfloat16_t) X(uint8, uint8_t) X(int32, int32_t) X(int64, int64_t)

#define BENCH_TYPE_CONSTANT(name, T) TYPE_##name,
typedef enum {
    BENCH_TYPES(BENCH_TYPE_CONSTANT) TYPES
} number_type;

#define ALGORITHMS 6

extern const char *const origin_names[ORIGINS];
extern const char *const direction_names[DIRECTIONS];
extern const char *const call_names[CALLS];
extern const char *const layout_names[LAYOUTS];
extern const char *const atomic_names[ATOMICS];
extern const char *const completion_names[COMPLETIONS];
extern const char *const collective_names[COLLECTIVES];
extern const char *const algorithm_names[ALGORITHMS];
extern const char *const type_names[TYPES];

typedef struct {
    const char *label, *csv_file;
    size_t min_size, max_size, size_factor;
    size_t iterations, most_iterations; /* if the first is 0, the size chooses */
    size_t warmup, repeats;
    size_t blocks, threads, cycles, sleep_us, idle_us;
    size_t source_offset, dest_offset, bulk_bytes;
    size_t side;  /* of the stencil's square, in floats */
    size_t width; /* of rmsnorm's rows, in elements */
    /* A bit each. */
    unsigned origins, directions, calls, layouts, atomics, completions, collectives, algorithms,
        types;
    bool heap_given, on_gpu, csv, deep, graph, ordinary;
    bool shared_context, shared_offset, bind;
} options;

/* options.c. Changes the defaults in `chosen`, or ends the program with a message. */
void options_parse(options *chosen, int argc, char **argv);
extern const char options_help[];

/* One kind of transfer between PE 0 and its partner, the last PE. */
typedef struct {
    const options *chosen;
    origin from;
    direction way;
    bool blocking;
    char *dest, *source;
    size_t nbytes;
    uint64_t *signal; /* if there is one, each put sets it to its number in the batch, from 1 */
    int pe;
} transfer;

/* One side of a ping-pong. PE 0 serves. */
typedef struct {
    const options *chosen;
    origin from;
    call how;
    char *dest, *source;
    size_t nbytes;
    uint64_t *arrived; /* the number of the round, or the packets */
    uint64_t *round;   /* the last that was played, in host memory */
    int partner;
} rally;

/* Atomics on one word, whose value the caller knows. */
typedef struct {
    atomic_kind kind;
    uint64_t *word, *model;
    int pe;
} series;

/* The operations of a grid are numbered across threads, then iterations, then batches. */
typedef struct {
    const options *chosen;
    call how;
    uint64_t *window;
    unsigned stride;
    uint64_t *done; /* how many so far, in host memory */
    int pe;
} sweep;

/* Steps write the two grids in turns. A grid is a square with a halo row above and one below. */
typedef struct {
    const options *chosen;
    call how;
    float *grids[2];
    uint64_t *arrivals; /* for each grid, a count of the blocks that have written its halos */
} stencil;

/* See collective.h. */
typedef struct collective collective;

/* A power of two, so that an odd stride visits every word. It fits in a GPU's second-level cache.
 */
#define BENCH_WINDOW_WORDS (1u << 19)

/* Runs `iterations` operations and returns their seconds. */
typedef double timed_batch(const void *work, size_t iterations);

/* harness.c */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);
/* Zeroed ordinary memory. */
void *bench_calloc(size_t count, size_t size);
double bench_seconds(void);
void bench_idle(size_t least_us, size_t iteration);
/* The size after this one, or 0 after the last. */
size_t bench_next_size(const options *chosen, size_t nbytes);
size_t bench_iterations(const options *chosen, size_t nbytes);
/* Seconds per operation, as the median, least and most of the repeats. */
typedef struct {
    double median, least, most;
} timing;
timing bench_time(const options *chosen, size_t nbytes, timed_batch *batch, const void *work);
/* A batch notes the registers of the kernel that it times, and its row takes them: 0 if none. */
void bench_note_registers(int count);
int bench_take_registers(void);
/* The last column, which is empty for 0. */
void bench_end_row(const options *chosen, int registers);
/* Prints it unless it heads the table that is being printed. */
void bench_heading(const char *heading);
void bench_report(const options *chosen, const char *who, const char *what, size_t nbytes,
                  timing result);

/* Known even after the library has ended. */
extern int bench_my_pe;

/* data.c. Symmetric memory on the chosen heap, which the CPU may be unable to touch. */
void *bench_malloc(const options *chosen, size_t nbytes);
/* Collective. Equal words, ready for any PE's use. */
uint64_t *bench_words(const options *chosen, size_t count, uint64_t value);
/* Between this PE's memory on the heap and ordinary memory, in either direction. */
void bench_copy(const options *chosen, void *dest, const void *source, size_t nbytes);
void bench_fill(const options *chosen, char *memory, size_t nbytes, uint64_t salt);
/* Fills with what no PE sends. */
void bench_spoil(const options *chosen, char *memory, size_t nbytes);
bool bench_matches(const options *chosen, const char *memory, size_t nbytes, uint64_t salt);
/* Collective. Gives each PE the combination of all their values, in any order. */
double bench_combine(const options *chosen, double mine, double (*combine)(double, double));
/* Collective. The greatest of the PEs' times. */
double bench_slowest(const options *chosen, double seconds);

/* transfers.c */
double bench_host_transfers(const transfer *work, size_t iterations);

/* The benchmarks. */
void bench_latency(const options *chosen);
void bench_bandwidth(const options *chosen);
void bench_stream_latency(const options *chosen);
void bench_barrier(const options *chosen);
void bench_allocation(const options *chosen);
void bench_globals(const options *chosen);
void bench_startup(const options *chosen);
void bench_lifetime(const options *chosen);
void bench_atomics(const options *chosen);
void bench_pingpong(const options *chosen);
void bench_message_rate(const options *chosen);
void bench_grid_rate(const options *chosen);
void bench_stencil(const options *chosen);
void bench_threads(const options *chosen);
void bench_collectives(const options *chosen);
void bench_allreduce(const options *chosen);
void bench_rmsnorm(const options *chosen);
void bench_memcpy(const options *chosen);
void bench_floor(const options *chosen);
void bench_intrusion(const options *chosen);
void bench_version(const options *chosen);

/* From the library's init to the end of its first allocation. */
extern double bench_startup_seconds;
/* The second half of bench_lifetime, for when the library has ended. */
void bench_report_lifetime(const options *chosen, double finalize_seconds);

/* What needs CUDA. Those that take `iterations` return seconds, as a timed_batch does. */
typedef struct {
    void (*create_context)(void);
    void (*copy)(void *dest, const void *source, size_t nbytes);
    void (*fill)(char *memory, size_t nbytes, uint64_t salt);
    bool (*matches)(const char *memory, size_t nbytes, uint64_t salt);
    double (*transfers)(const transfer *work, size_t iterations);
    double (*delayed_transfers)(const transfer *work, size_t iterations);
    double (*cold_transfers)(const transfer *work, size_t iterations);
    double (*round_trips)(const rally *work, size_t iterations);
    double (*atomics)(const series *work, size_t iterations);
    double (*sweeps)(const sweep *work, size_t iterations);
    double (*barriers)(const options *chosen, origin from, size_t iterations);
    double (*copies)(const transfer *work, size_t iterations);
    double (*bare_words)(const transfer *work, size_t iterations);
    double (*intrusions)(const transfer *work, size_t iterations);
    void *(*new_buffer)(const options *chosen, size_t nbytes);
    void (*free_buffer)(const options *chosen, void *buffer);
    void (*fill_numbers)(const collective *work);
    bool (*numbers_match)(const collective *work);
    double (*stream_collectives)(const collective *work, size_t iterations);
    double (*kernel_collectives)(const collective *work, size_t iterations);
    double (*normed_sums)(const collective *work, bool is_fused, size_t iterations);
    void (*fill_grids)(const stencil *work);
    double (*stencil_steps)(const stencil *work, size_t iterations);
    uint64_t (*grid_checksum)(const float *grid, size_t count);
    bool (*present)(void);
} gpu_benchmarks;

/* NULL in a build without CUDA. */
extern const gpu_benchmarks *const bench_gpu;

BENCH_INLINE char bench_pattern(uint64_t salt, size_t index)
{
    return (char)((index + salt) * 0x9e3779b97f4a7c15ull >> 56);
}

/* What p writes to that word of the window, and what g finds there. Never 0. */
BENCH_INLINE uint64_t bench_window_value(unsigned index)
{
    return (uint64_t)index << 32 | ~index;
}

/* Varied, so that the operations do not fall in step with a library's periodic wake-ups. */
BENCH_INLINE uint64_t bench_idle_ns(size_t least_us, size_t iteration)
{
    return least_us * 1000 * (256 + (uint8_t)bench_pattern(0, iteration)) / 256;
}

BENCH_INLINE size_t bench_grid_floats(const options *chosen)
{
    return (chosen->side + 2) * chosen->side;
}

/* One thread's 8 bytes stay in a variable, and leave the buffers alone. */
BENCH_INLINE bool bench_passes_value(const rally *work)
{
    return work->how == CALL_PACKET && work->from == FROM_THREAD &&
           work->nbytes == sizeof(uint64_t);
}

#ifdef __cplusplus
}
#endif

#endif
