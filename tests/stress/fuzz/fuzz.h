/* The fuzzer plays one peer of a PE that has no network and no GPU. bench.c stands in for those,
 * records.c makes messages, oracle.c says what they must do, and main.c compares. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "check.h"
#include "transport/ucx/channel.h"
#include "transport/ucx/inbound.h"

#include <setjmp.h>

#define N_PES 3
#define PEER 1
#define KEY_BYTES 40
#define JOB_KEY ((shmemi_job_key){{0x0123456789abcdef, 0xfedcba9876543210}})
#define MOST_ANSWERED (4 * MIB)

extern uint64_t dice;

static inline uint64_t roll(uint64_t bound)
{
    return random_below(&dice, bound);
}

static inline bool one_in(uint64_t n)
{
    return roll(n) == 0;
}

typedef struct {
    size_t nbytes;
    char bytes[WIRE_MESSAGE_BYTES + 1];
} message;

typedef enum {
    NO_GPU,
    STAGED,
    DIRECT,
    GPU_MODES
} gpu_mode;

typedef struct {
    gpu_mode mode;
    shmemi_channel *channel;
    shmemi_segment segments[SHMEMI_SEGMENTS];
    char *memory[SHMEMI_SEGMENTS]; /* the device heap's base itself cannot be touched */
    char *model[SHMEMI_SEGMENTS];
    jmp_buf on_refusal;
    const char *refusal;
    /* What the PE has sent. */
    wire_header heard;
    uint64_t sent;
    size_t answered, shows, keys_used;
    char answers[MOST_ANSWERED];
} test_bench;

extern test_bench bench;

void bench_create(void);
void bench_open(gpu_mode mode);
void bench_close(void);
void bench_deliver(const void *bytes, size_t nbytes);
/* Returns whether work is left. */
bool bench_poll(void);
/* All memory equals the model, also past the ends of the segments. */
void bench_check_memory(void);

typedef struct {
    /* The PE opened the endpoint, and has made a get by messages and one that needs keys. */
    bool opened_by_pe;
    shmemi_transfer get, direct;
    uint64_t get_at; /* in the model of the segment that receives it */
    bool key_came;   /* since the PE last caught up */
    bool unsure;     /* more than one outcome is right */
    size_t answered, shows, keys;
    size_t keys_held; /* none is used until all have come */
    char answers[MOST_ANSWERED];
    bool certain[MOST_ANSWERED];
    uint64_t taken[WIRE_KEY + 1], refused[WIRE_KEY + 1];
} test_oracle;

extern test_oracle oracle;

/* Applies records to the model, up to the first that must be refused. */
bool oracle_takes(const char *bytes, size_t nbytes);
/* Compares what the PE has done, once it has caught up, and starts afresh. */
void oracle_compare(void);
void oracle_forget(void);

/* A value at or beside 0, `border`, or a place where arithmetic wraps. */
uint64_t near_border(uint64_t border);
void append_record(message *to, bool mutated);

#endif
