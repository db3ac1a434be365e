/* Streams, and the work in them. */
#ifndef TEST_MOCK_STREAM_H
#define TEST_MOCK_STREAM_H

#include "mock.h"

#include "device/kernels/command.h"

typedef struct mock_work {
    struct mock_work *next;
    /* Returns whether it has finished. */
    bool (*step)(struct mock_work *work);
    bool is_kernel, started;
    bool reads_whole_words; /* as a copy from the GPU to the host does */
    uint64_t number;
    int stage;
    shmemi_copy copy;
    size_t first_left, end_left; /* the bytes of the copy that are still to move */
    void *snapshot;              /* of a pageable source */
    uint64_t value, count, deadline;
    union {
        shmemi_claimed_copy_args claimed;
        shmemi_amo_helper_args helper;
        struct {
            shmemi_persistent_args args;
            shmemi_command command;
        } persistent;
        struct {
            shmemi_flat_call call;
            shmemi_operation operation;
            shmemi_claim claim;
            bool widens;
        } flat;
    };
} mock_work;

CUstream mock_new_stream(CUcontext context);
CUcontext mock_context_of(CUstream stream);
/* Drops the work of that stream or, for NULL, of all the context's. */
void mock_destroy_streams(CUcontext context, CUstream stream);

void mock_enqueue(CUstream stream, mock_work work);
/* Whether that stream or, for NULL, all the context's have finished. */
bool mock_is_idle(CUcontext context, CUstream stream);
/* Work that is in no stream. It takes steps until it is replaced, and ends one that `may_end`. */
void mock_set_resident(mock_work work, bool (*may_end)(const mock_work *work));

/* One part of the work's copy, from either end. */
bool mock_step_copy(mock_work *work);

#endif
