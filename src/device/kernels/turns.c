/* Keeping a team's collectives in the order of their calls, across streams.
 *
 * Recording an event after each would cost every call a launch's time. So each one's last kernel
 * counts it in GPU memory, and a call on another stream than the last waits for that count. A graph
 * replays, so within a capture events do this, at no cost to the replays.
 */
#include "device/kernels/turns.h"

#include "common/basics.h"
#include "device/cuda/context.h"

typedef unsigned long long cuda_id;

typedef struct {
    uint64_t issued; /* SHMEMI_PER_KERNEL for each call */
    cuda_id stream;
    /* Of the last one that was captured. */
    cuda_id capture;
    CUstream capturing;
    CUevent captured;
} queue;

/* A team's calls come from one thread at a time. */
static queue queues[SHMEMI_BARRIER_QUEUE + 1];

static shmemi_status follow_last_call(queue *line, CUstream stream, shmemi_turn *turn)
{
    CUstreamCaptureStatus status;
    cuuint64_t capture = 0;
    if (shmemi_ask_about_capture(stream, &status, &capture, NULL, NULL))
        return SHMEMI_FAILED;
    if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
        bool follows = line->captured && line->capture == capture &&
                       (stream != line->capturing || stream == CU_STREAM_PER_THREAD);
        line->capture = capture;
        line->capturing = stream;
        turn->ended = NULL;
        return follows && CU_CALL(cuStreamWaitEvent, stream, line->captured, 0);
    }
    cuda_id last = line->stream;
    if (CU_CALL(cuStreamGetId, stream, &line->stream))
        return SHMEMI_FAILED;
    uint64_t before = line->issued;
    line->issued += SHMEMI_PER_KERNEL;
    return before && line->stream != last &&
           CU_CALL(cuStreamWaitValue64, stream, CU_ADDRESS(turn->ended), before,
                   CU_STREAM_WAIT_VALUE_GEQ);
}

shmemi_status shmemi_turn_begin(int index, uint32_t digest, CUstream stream, shmemi_turn *turn)
{
    *turn = (shmemi_turn){&shmemi_cuda.control->turns_ended[index], digest, true, true};
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = follow_last_call(&queues[index], stream, turn);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_turn_end(int index, const shmemi_turn *turn, CUstream stream)
{
    CUevent *event = &queues[index].captured;
    if (turn->ended)
        return SHMEMI_OK;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = (!*event && CU_CALL(cuEventCreate, event, CU_EVENT_DISABLE_TIMING)) ||
                           CU_CALL(cuEventRecord, *event, stream);
    shmemi_leave_context(guard);
    return status;
}

void shmemi_turns_close(bool context_lives)
{
    for (size_t i = 0; context_lives && i < SHMEMI_COUNT_OF(queues); i++)
        if (queues[i].captured)
            shmemi_driver.cuEventDestroy(queues[i].captured);
    memset(queues, 0, sizeof queues);
}
