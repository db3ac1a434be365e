/* For oshrun, which preloads it into the launcher of a job on one node. Open MPI's launchers listen
 * on every address, whichever interfaces they are told to use; this makes that loopback. */
#include <dlfcn.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool in_launcher;

/* It passes through what leads to the launcher, but the PEs get the user's own list. Ours is the
 * last entry. */
__attribute__((constructor)) static void stop_at_launcher(void)
{
    char *list = getenv("LD_PRELOAD"), *last = list ? strrchr(list, ':') : NULL;
    in_launcher = dlsym(RTLD_DEFAULT, "orte_init") || dlsym(RTLD_DEFAULT, "prte_init");
    if (in_launcher && last)
        *last = '\0';
    else if (in_launcher)
        unsetenv("LD_PRELOAD");
}

int bind(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};
    if (!in_launcher || len > sizeof address)
        return (int)syscall(SYS_bind, fd, addr.__sockaddr__, len);

    memcpy(&address, addr.__sockaddr__, len);
    if (address.any.sa_family == AF_INET && address.v4.sin_addr.s_addr == htonl(INADDR_ANY))
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr))
        address.v6.sin6_addr = in6addr_loopback;
    return (int)syscall(SYS_bind, fd, &address, len);
}
