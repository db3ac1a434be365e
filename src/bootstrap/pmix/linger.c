#include "bootstrap/pmix/linger.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_key_t key;
static bool has_key;
static int kept = -1;
static pid_t keeper;

/* A URI is like "name.0;tcp4://127.0.0.1:46977". */
static bool leads_to(int descriptor, const char *uri)
{
    struct sockaddr_in peer = {0};
    socklen_t length = sizeof peer;
    char host[INET_ADDRSTRLEN], ending[sizeof "//:65535" + INET_ADDRSTRLEN];
    if (getpeername(descriptor, (struct sockaddr *)&peer, &length) != 0 ||
        peer.sin_family != AF_INET)
        return false;
    snprintf(ending, sizeof ending, "//%s:%d",
             inet_ntop(AF_INET, &peer.sin_addr, host, sizeof host), ntohs(peer.sin_port));
    const char *found = strstr(uri, ending);
    return found && strlen(found) == strlen(ending);
}

/* -1 unless there is just one: an MPI with a PMIx of its own has another. */
static int find_socket(const char *uri)
{
    int found = -1, count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return -1;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && leads_to(descriptor, uri)) {
            found = descriptor;
            count++;
        }
    }
    closedir(folder);
    return count == 1 ? found : -1;
}

void shmemi_linger_end(void)
{
    if (keeper != getpid())
        return;
    keeper = 0;
    shutdown(kept, SHUT_RDWR); /* a forked child may have it too */
    close(kept);
}

/* PMIx_Finalize has its answer, and joins this thread before it shuts the socket down. It gets an
 * unconnected one in its place. */
static void as_thread_ends(void *uri)
{
    shmemi_linger_end();
    int real = find_socket(uri);
    int decoy = real < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (decoy < 0)
        return;
    if ((kept = fcntl(real, F_DUPFD_CLOEXEC, 0)) >= 0) {
        keeper = getpid();
        dup3(decoy, real, O_CLOEXEC);
    }
    close(decoy);
}

void shmemi_linger_arrange(void)
{
    has_key = has_key || pthread_key_create(&key, as_thread_ends) == 0;
    if (has_key)
        pthread_setspecific(key, getenv("PMIX_SERVER_URI2"));
}
