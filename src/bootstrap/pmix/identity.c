#include "bootstrap/pmix/identity.h"

#include "bootstrap/pmix/name.h"
#include "common/basics.h"
#include "common/daemon_thread.h"
#include "common/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The name reaches a child that gets an older copy of the environment, as in Python. This variable
 * reaches one that outlives the PE. */
#define MARK "CAUSEWAY_PE"

static pid_t claimant;
static shmemi_name name;

static uint64_t hash_identity(void)
{
    const char *variables[] = {"PMIX_NAMESPACE", "PMIX_RANK", "PMIX_SERVER_URI2",
                               "PMIX_SERVER_URI4"};
    uint64_t hash = 1;
    for (size_t i = 0; i < SHMEMI_COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = shmemi_digest(hash, value, value ? strlen(value) + 1 : 0);
    }
    return hash;
}

/* After an exec, the mark is this process's own. */
static bool is_marked_by_another(uint64_t identity)
{
    char *pid, *mark = getenv(MARK);
    return mark && strtoull(mark, &pid, 16) == identity && strtol(pid, NULL, 10) != getpid();
}

static bool is_held(uint64_t identity)
{
    int line = shmemi_name_reach(identity);
    if (line >= 0)
        close(line);
    return line >= 0;
}

/* Those who have asked would otherwise fill the socket's queue. */
static _Noreturn void *dismiss_askers(void *unused)
{
    (void)unused;
    for (;;) {
        int asker = accept4(name.listener, NULL, NULL, SOCK_CLOEXEC);
        if (asker >= 0)
            close(asker);
        else
            shmemi_sleep(SHMEMI_SECOND); /* descriptors may have run out */
    }
}

bool shmemi_identity_claim(void)
{
    if (claimant)
        return claimant == getpid();
    uint64_t identity = hash_identity();
    if (is_marked_by_another(identity))
        return false;
    int error = shmemi_name_hold(&name, identity);
    if (error == EADDRINUSE && is_held(identity))
        return false;

    if (!error)
        shmemi_start_daemon_thread(dismiss_askers, NULL);
    char mark[32];
    claimant = getpid();
    snprintf(mark, sizeof mark, "%" PRIx64 " %d", identity, claimant);
    setenv(MARK, mark, 1);
    return true;
}
