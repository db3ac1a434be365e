/* Nonblocking copies in a capture run side by side, but pass nothing that they must follow. */
#include "bench.h"

#define NODES 60
#define FEW_BUFFERS 12
#define WIDTH 64

/* Sets of nodes are masks. One that is not a copy has no rows. */
struct CUgraphNode_st {
    uint64_t ancestors;
    shmemi_copy copy;
};

static struct {
    cuuint64_t id;
    bool is_active;
    struct CUgraphNode_st nodes[NODES];
    int count;
    CUgraphNode tips[NODES];
    size_t tip_count;
} capture;

static void begin_capture(bool is_active)
{
    capture.id++;
    capture.is_active = is_active;
    capture.count = 0;
    capture.tip_count = 0;
}

static CUgraphNode add_node(shmemi_copy copy)
{
    CUgraphNode node = &capture.nodes[capture.count++];
    *node = (struct CUgraphNode_st){0, copy};
    for (size_t i = 0; i < capture.tip_count; i++)
        node->ancestors |= capture.tips[i]->ancestors | (uint64_t)1
                                                            << (capture.tips[i] - capture.nodes);
    capture.tips[0] = node;
    capture.tip_count = 1;
    return node;
}

static CUresult copy_bytes(CUdeviceptr dest, CUdeviceptr source, size_t nbytes, CUstream stream)
{
    (void)stream;
    add_node(shmemi_plain_copy((void *)dest, (void *)source, nbytes));
    return CUDA_SUCCESS;
}

/* NOLINTBEGIN: the linker's names. */
__typeof__(shmemi_ask_about_capture) __wrap_shmemi_ask_about_capture;
__typeof__(shmemi_set_capture_tips) __wrap_shmemi_set_capture_tips;

shmemi_status __wrap_shmemi_ask_about_capture(CUstream stream, CUstreamCaptureStatus *status,
                                              cuuint64_t *id, const CUgraphNode **tips,
                                              size_t *count)
{
    (void)stream;
    *status = capture.is_active ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    *id = capture.id;
    *tips = capture.tips;
    *count = capture.tip_count;
    return SHMEMI_OK;
}

shmemi_status __wrap_shmemi_set_capture_tips(CUstream stream, CUgraphNode *tips, size_t count)
{
    (void)stream;
    CHECK(capture.is_active);
    for (capture.tip_count = 0; capture.tip_count < count; capture.tip_count++)
        capture.tips[capture.tip_count] = tips[capture.tip_count];
    return SHMEMI_OK;
}
/* NOLINTEND */

static uint64_t add_copy(size_t to, size_t from)
{
    shmemi_copy copy = shmemi_plain_copy(heap + to * WIDTH, heap + from * WIDTH, WIDTH);
    CHECK_EQ(gpu->enqueue_link_copy(copy, NULL), SHMEMI_OK);
    return capture.nodes[capture.count - 1].ancestors;
}

static uint64_t add_kernel(void)
{
    return add_node((shmemi_copy){0})->ancestors;
}

static void scatter_between_kernels(bool is_captured, int copies)
{
    begin_capture(is_captured);
    add_kernel();
    for (int i = 1; i <= copies; i++)
        CHECK_EQ(add_copy(i, 0), is_captured ? 1 : ((uint64_t)1 << i) - 1);
    CHECK_EQ(add_kernel(), ((uint64_t)2 << copies) - 1);
}

static bool must_keep_order(const shmemi_copy *one, const shmemi_copy *other)
{
    return !one->rows || !other->rows || one->dest == other->dest || one->dest == other->source ||
           one->source == other->dest;
}

/* With many buffers, the runs are longer than one fork can be. */
static void capture_at_random(size_t buffers, unsigned copies_per_kernel)
{
    begin_capture(true);
    while (capture.count < NODES - 1)
        if (mock_roll(copies_per_kernel))
            add_copy(mock_roll(buffers), mock_roll(buffers));
        else
            add_kernel();
    add_kernel();
    for (int later = 0; later < NODES; later++)
        for (int earlier = 0; earlier < later; earlier++)
            CHECK(capture.nodes[later].ancestors >> earlier & 1 ||
                  !must_keep_order(&capture.nodes[earlier].copy, &capture.nodes[later].copy));
}

int main(void)
{
    bench_open();
    shmemi_driver.cuMemcpyAsync = copy_bytes;
    scatter_between_kernels(true, 7);
    scatter_between_kernels(false, 7);
    for (int i = 0; i < 200; i++) {
        capture_at_random(FEW_BUFFERS, 5);
        capture_at_random(BENCH_HEAP / WIDTH, NODES);
    }
    return 0;
}
