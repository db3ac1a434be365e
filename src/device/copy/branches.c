/* Only a capture shows that nothing came between two calls, so other streams keep their order. */
#include "device/copy/branches.h"

#include "device/cuda/context.h"

#include <shmem/detail/overlap.h>

#define MOST_NODES 16

typedef struct {
    CUgraphNode nodes[MOST_NODES];
    size_t count;
} node_set;

static _Thread_local struct {
    cuuint64_t capture;
    node_set before, branches;
    shmemi_copy copies[MOST_NODES];
} last;

/* What the stream's next node would follow. False outside a capture, and for a set that we could
 * not restore. */
static bool find_tips(CUstream stream, cuuint64_t *capture, node_set *tips)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes;
    if (shmemi_ask_about_capture(stream, &status, capture, &nodes, &tips->count) ||
        status != CU_STREAM_CAPTURE_STATUS_ACTIVE || tips->count > MOST_NODES)
        return false;
    for (size_t i = 0; i < tips->count; i++)
        tips->nodes[i] = nodes[i];
    return true;
}

static shmemi_status set_tips(CUstream stream, node_set *tips)
{
    return shmemi_set_capture_tips(stream, tips->nodes, tips->count);
}

static bool writes_over(const shmemi_copy *one, const shmemi_copy *other)
{
    return shmemi_overlap(one->dest, one->width, other->dest, other->width) ||
           shmemi_overlap(one->dest, one->width, other->source, other->width);
}

static bool may_join_last(const shmemi_copy *copy, cuuint64_t capture, const node_set *tips)
{
    size_t found = 0, count = last.branches.count;
    for (size_t i = 0; i < count; i++) {
        if (writes_over(copy, &last.copies[i]) || writes_over(&last.copies[i], copy))
            return false;
        for (size_t tip = 0; tip < tips->count; tip++)
            found += tips->nodes[tip] == last.branches.nodes[i];
    }
    return capture == last.capture && count > 0 && count < MOST_NODES && found == count &&
           tips->count == count;
}

static shmemi_status enqueue(shmemi_copy copy, CUstream stream)
{
    cuuint64_t capture;
    node_set tips;
    if (!find_tips(stream, &capture, &tips))
        return shmemi_engine_copy(copy, stream);
    if (!may_join_last(&copy, capture, &tips)) {
        last.capture = capture;
        last.before = tips;
        last.branches.count = 0;
    }
    if (set_tips(stream, &last.before) || shmemi_engine_copy(copy, stream))
        return SHMEMI_FAILED;
    if (!find_tips(stream, &capture, &tips) || tips.count != 1)
        return shmemi_fail("the stream's capture has ended during the call");
    last.copies[last.branches.count] = copy;
    last.branches.nodes[last.branches.count++] = tips.nodes[0];
    return set_tips(stream, &last.branches);
}

shmemi_status shmemi_enqueue_branch(shmemi_copy copy, void *stream)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = enqueue(copy, stream);
    shmemi_leave_context(guard);
    return status;
}
