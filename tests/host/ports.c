/* The PEs of a job on one node listen on no tcp port, although they use UCX for their globals. */
#include "job.h"

#include <netinet/in.h>
#include <sys/socket.h>

#define MOST_DESCRIPTORS 1024

static long inbox;

int main(void)
{
    shmem_ctx_t ctx;
    shmem_init();
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    shmem_ctx_long_p(ctx, &inbox, 1, pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(shmem_long_atomic_fetch(&inbox, shmem_my_pe()), 1);
    int ports = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        int listens = 0, family = 0;
        getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
        ports += listens && (family == AF_INET || family == AF_INET6);
    }
    CHECK_EQ(ports > 0, getenv("UCX_TLS") || getenv("UCX_CONFIG_DIR"));
    shmem_finalize();
    return 0;
}
