// A user's cuMemCreate buffer becomes symmetric. The argument picks a part.
#include "gpu/driver.cuh"
#include "host/refusal.h"

#include <vector>

const size_t PAGE = 2 * MIB, PIECE = 256 * KIB;

struct Buffer {
    char *own, *shared;
    size_t nbytes;
};

static Buffer create(size_t nbytes, bool exportable = true)
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUDA(cudaGetDevice(&properties.location.id));
    if (exportable)
        properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    int rdma;
    DRIVER(cuDeviceGetAttribute, &rdma, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED,
           properties.location.id);
    properties.allocFlags.gpuDirectRDMACapable = rdma;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr start;
    DRIVER(cuMemCreate, &handle, nbytes, &properties, 0);
    DRIVER(cuMemAddressReserve, &start, nbytes, 0, 0, 0);
    DRIVER(cuMemMap, start, nbytes, 0, handle, 0);
    DRIVER(cuMemRelease, handle);
    DRIVER(cuMemSetAccess, start, nbytes, &access, 1);
    return {(char *)start, nullptr, nbytes};
}

static void destroy(Buffer buffer)
{
    DRIVER(cuMemUnmap, (CUdeviceptr)buffer.own, buffer.nbytes);
    DRIVER(cuMemAddressFree, (CUdeviceptr)buffer.own, buffer.nbytes);
}

static Buffer share(Buffer buffer)
{
    buffer.shared = (char *)shmemx_buffer_register_symmetric(buffer.own, buffer.nbytes, 0);
    CHECK(buffer.shared && buffer.shared != buffer.own);
    return buffer;
}

static void retire(Buffer buffer)
{
    CHECK_EQ(shmemx_buffer_unregister_symmetric(buffer.shared, buffer.nbytes), 0);
    destroy(buffer);
}

static void paint(char *on_gpu, uint64_t salt)
{
    std::vector<char> bytes(PIECE);
    fill_pattern(bytes.data(), PIECE, salt);
    copy_now(on_gpu, bytes.data(), PIECE);
}

static bool shows(const char *on_gpu, uint64_t salt)
{
    std::vector<char> bytes(PIECE);
    copy_now(bytes.data(), on_gpu, PIECE);
    return has_pattern(bytes.data(), PIECE, salt);
}

static __global__ void transfer(char *put, char *got, const char *source, uint64_t *count)
{
    shmemx_putmem_block(put, source, PIECE, pe_after(1));
    shmemx_getmem_block(got, source, PIECE, pe_after(1));
    if (threadIdx.x == 0) {
        shmem_uint64_atomic_add(count, 1, pe_after(1));
        shmem_quiet();
    }
}

// The library sees only the symmetric address, and the checks only the user's. The last pieces of
// the buffer are a put and a get for each origin, and the source.
static void check_transfers(Buffer buffer)
{
    static uint64_t round;
    uint64_t salts = ++round * shmem_n_pes(), count = 0;
    char *own = buffer.own + buffer.nbytes - 7 * PIECE,
         *shared = buffer.shared + (own - buffer.own);
    char *source = shared + 6 * PIECE;
    int next = pe_after(1);
    paint(own + 6 * PIECE, salts + shmem_my_pe());
    copy_now(buffer.own, &count, sizeof count);
    shmem_barrier_all();

    shmem_putmem(shared, source, PIECE, next);
    shmem_getmem(shared + PIECE, source, PIECE, next);
    shmem_uint64_atomic_add((uint64_t *)buffer.shared, 1, next);
    shmemx_putmem_on_stream(shared + 2 * PIECE, source, PIECE, next, 0);
    finish_kernels(); // a copy that UCX makes for GPUDirect can land behind queued work
    shmemx_getmem_on_stream(shared + 3 * PIECE, source, PIECE, next, 0);
    finish_kernels();
    transfer<<<1, 256>>>(shared + 4 * PIECE, shared + 5 * PIECE, source, (uint64_t *)buffer.shared);
    finish_kernels();
    shmem_barrier_all();

    for (int piece = 0; piece < 6; piece++)
        CHECK(shows(own + piece * PIECE, salts + (piece % 2 ? next : pe_before(1))));
    copy_now(&count, buffer.own, sizeof count);
    CHECK_EQ(count, 2);
    CHECK_EQ(shmem_ptr(buffer.shared, next) != nullptr, expect_mapped(next));
    shmem_barrier_all();
}

static void check_reduction(Buffer buffer)
{
    const int count = 1000, pes = shmem_n_pes();
    std::vector<int> values(count, shmem_my_pe() + 1);
    copy_now(buffer.own, values.data(), count * sizeof(int));
    int *source = (int *)buffer.shared;
    CHECK_EQ(shmemx_int_sum_reduce_on_stream(SHMEM_TEAM_WORLD, source + count, source, count, 0),
             0);
    finish_kernels();
    copy_now(values.data(), (int *)buffer.own + count, count * sizeof(int));
    CHECK(values == std::vector<int>(count, pes * (pes + 1) / 2));
}

static Buffer allocate(size_t nbytes)
{
    char *block = (char *)symmetric(nbytes, SHMEMX_MALLOC_DEVICE);
    return {block, block, nbytes};
}

static void check_use()
{
    // Registering binds the GPU, and keeps the contents.
    Buffer first = create(4 * PAGE);
    paint(first.own, 77);
    first = share(first);
    CHECK(shows(first.shared, 77));
    check_transfers(first);
    check_reduction(first);
    check_transfers(allocate(20 * MIB));

    // Peers must not keep the keys or mappings of the memory that was at an address before.
    paint(first.shared, 78);
    CHECK_EQ(shmemx_buffer_unregister_symmetric(first.shared, first.nbytes), 0);
    CHECK(shows(first.own, 78));
    Buffer second = share(create(PAGE));
    CHECK(second.shared == first.shared);
    check_transfers(second);
    CHECK(shows(first.own, 78));

    Buffer in_the_hole = allocate(3 * PAGE);
    CHECK(in_the_hole.shared == second.shared + PAGE);
    check_transfers(in_the_hole);
    check_transfers(share(first));
    retire(second);
}

// The limit is 64 MiB, so each of these needs the addresses of the one before.
static void check_limit()
{
    for (int round = 0; round < 3; round++) {
        Buffer buffer = share(create(48 * MIB));
        CHECK(!shmem_malloc(32 * MIB));
        check_transfers(buffer);
        retire(buffer);
        CHECK(!shmem_addr_accessible(buffer.shared, pe_after(1)));
    }
    check_transfers(allocate(48 * MIB));
    Buffer large = create(32 * MIB);
    CHECK_REFUSED(!shmemx_buffer_register_symmetric(large.own, large.nbytes, 0), "past its limit");
}

// Only PE 1 is at fault.
static void check_refusal(Buffer good, void *start, size_t nbytes, int flags, const char *reason)
{
    if (shmem_my_pe() == 1)
        CHECK_REFUSED(!shmemx_buffer_register_symmetric(start, nbytes, flags), reason);
    else
        CHECK_REFUSED(!shmemx_buffer_register_symmetric(good.own, good.nbytes, 0), "on PE 1");
}

static void check_refusals()
{
    Buffer good = create(2 * PAGE), small = create(PAGE), closed = create(2 * PAGE, false);
    std::vector<char> on_host(2 * PAGE);
    check_refusal(good, nullptr, 2 * PAGE, 0, "not memory from cuMemCreate");
    check_refusal(good, on_host.data(), 2 * PAGE, 0, "not memory from cuMemCreate");
    check_refusal(good, gpu_array<char>(2 * PAGE), 2 * PAGE, 0, "not memory from cuMemCreate");
    check_refusal(good, allocate(2 * PAGE).own, 2 * PAGE, 0, "is symmetric already");
    check_refusal(good, closed.own, 2 * PAGE, 0, "cannot be exported");
    check_refusal(good, good.own, 2 * PAGE, 1, "flags 0x1 are not supported");
    check_refusal(good, good.own, 0, 0, "pass a positive multiple of 2097152");
    check_refusal(good, good.own, PAGE + 8, 0, "pass a positive multiple of 2097152");
    check_refusal(good, good.own, PAGE, 0, "not one whole allocation");
    check_refusal(good, good.own + PAGE, 2 * PAGE, 0, "not one whole allocation");
    check_refusal(good, small.own, 2 * PAGE, 0, "not one whole allocation");
    Buffer either = shmem_my_pe() == 1 ? small : good;
    CHECK_REFUSED(!shmemx_buffer_register_symmetric(either.own, either.nbytes, 0), "differs");

    good = share(good);
    small = share(small);
    either = shmem_my_pe() == 1 ? small : good;
    CHECK_REFUSED(shmemx_buffer_unregister_symmetric(either.shared, either.nbytes),
                  "another buffer");
    CHECK_REFUSED(shmemx_buffer_unregister_symmetric(good.own, good.nbytes), "no symmetric buffer");
    CHECK_REFUSED(shmemx_buffer_unregister_symmetric(good.shared, PAGE), "bytes were registered");
    check_transfers(good);
    retire(good);
    CHECK_REFUSED(shmemx_buffer_unregister_symmetric(good.shared, good.nbytes), "no symmetric");
    check_transfers(small);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    shmem_init();
    CUDA(cudaSetDevice(0));
    if (strcmp(argv[1], "use") == 0)
        check_use();
    else if (strcmp(argv[1], "limit") == 0)
        check_limit();
    else if (strcmp(argv[1], "refusals") == 0)
        check_refusals();
    else
        shmem_free(share(create(PAGE)).shared);
    shmem_finalize();
    return 0;
}
