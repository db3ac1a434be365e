/* PE 1 alone lacks something. The job must work without it, or stop at init with the reason.
 *
 *     host_limits descriptors SPARE | address-space | unmappable-gpu
 *     host_limits contexts | room GRANTED_MIB REFUSED_MIB [ADDRESS_SPACE_MIB]
 */
#include "job.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic bool losing_descriptors;

/* At its limit, Linux delivers a message without its descriptor. A real limit would stop CUDA. */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    if (losing_descriptors && message->msg_iov[0].iov_len == sizeof(int))
        message->msg_controllen = 0;
    return syscall(SYS_recvmsg, fd, message, flags);
}

static void lower(int resource, rlim_t value)
{
    CHECK_EQ(setrlimit(resource, &(struct rlimit){value, value}), 0);
}

static void use_many_contexts(void)
{
    static long count;
    const int contexts = 32;
    lower(RLIMIT_NOFILE, 256);
    shmem_init();
    for (int i = 0; i < contexts; i++) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            shmem_ctx_long_atomic_inc(ctx, &count, pe);
    }
    shmem_barrier_all();
    CHECK_EQ(shmem_long_atomic_fetch(&count, shmem_my_pe()), contexts * shmem_n_pes());
    for (int i = 0; i < 64; i++)
        CHECK(dup(STDERR_FILENO) >= 0);
}

static void check_room(char **mib)
{
    if (mib[2])
        lower(RLIMIT_AS, strtoul(mib[2], NULL, 10) * MIB);
    shmem_init();
    CHECK(!shmem_malloc(strtoul(mib[1], NULL, 10) * MIB));
    size_t nbytes = strtoul(mib[0], NULL, 10) * MIB;
    char *block = shmem_align(GIB, nbytes);
    CHECK(block && (uintptr_t)block % GIB == 0);
    shmem_char_p(block + nbytes - 1, 1, pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(block[nbytes - 1], 1);
    free(checked_malloc(nbytes));
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMIX_RANK");
    CHECK(rank && argc > 1);
    if (strcmp(argv[1], "contexts") == 0 || strcmp(argv[1], "room") == 0) {
        argc > 3 ? check_room(argv + 2) : use_many_contexts();
        return 0;
    }
    bool limited = strcmp(rank, "1") == 0, on_gpu = strcmp(argv[1], "unmappable-gpu") == 0;
    if (limited && strcmp(argv[1], "address-space") == 0)
        lower(RLIMIT_AS, 2048 * MIB);
    if (limited && strcmp(argv[1], "descriptors") == 0)
        lower(RLIMIT_NOFILE, dup(STDERR_FILENO) + 1 + strtol(argv[2], NULL, 10));

    shmem_init();
    losing_descriptors = limited && on_gpu;
    int *word = symmetric(sizeof *word, on_gpu ? SHMEMX_MALLOC_DEVICE : SHMEMX_MALLOC_HOST);
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        CHECK_EQ(shmem_ptr(word, pe) != NULL,
                 !on_gpu || pe == shmem_my_pe() || (pe != 1 && !limited));
    shmem_int_p(word, shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(shmem_int_g(word, shmem_my_pe()), pe_before(1));
    shmem_finalize();
    return 0;
}
