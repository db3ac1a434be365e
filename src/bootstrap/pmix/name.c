#include "bootstrap/pmix/name.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shmemi_name *held;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    for (; held; held = held->next)
        close(held->listener);
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

static struct sockaddr_un address_of(uint64_t number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "causeway.name.%" PRIx64, number);
    return address;
}

int shmemi_name_hold(shmemi_name *name, uint64_t number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    struct sockaddr_un address = address_of(number);
    int error = 0;
    pthread_mutex_lock(&lock);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0) {
        *name = (shmemi_name){listener, held};
        held = name;
    } else {
        error = errno;
        if (listener >= 0)
            close(listener);
    }
    pthread_mutex_unlock(&lock);
    return error;
}

void shmemi_name_release(shmemi_name *name)
{
    pthread_mutex_lock(&lock);
    shmemi_name **link = &held;
    while (*link && *link != name)
        link = &(*link)->next;
    if (*link) {
        close(name->listener);
        *link = name->next;
    }
    pthread_mutex_unlock(&lock);
}

int shmemi_name_reach(uint64_t number)
{
    struct sockaddr_un address = address_of(number);
    struct ucred holder;
    socklen_t length = sizeof holder;
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), error = ECONNREFUSED;
    if (line < 0)
        return -1;
    if (connect(line, (struct sockaddr *)&address, sizeof address) != 0)
        error = errno;
    else if (getsockopt(line, SOL_SOCKET, SO_PEERCRED, &holder, &length) == 0 &&
             holder.uid == geteuid())
        return line;
    close(line);
    errno = error;
    return -1;
}
