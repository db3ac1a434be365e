#include "host/node/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

shmemi_process shmemi_own_process(void)
{
    shmemi_process own = {.user = geteuid(), .pid = getpid(), .thread = gettid()};
    char shown[16] = "";
    struct stat space;
    if (readlink("/proc/self", shown, sizeof shown - 1) > 0 && strtol(shown, NULL, 10) == own.pid &&
        stat("/proc/self/ns/pid", &space) == 0)
        own.pid_namespace = space.st_ino;
    return own;
}

shmemi_liveness shmemi_liveness_of(const shmemi_process *own, const shmemi_process *other)
{
    if (!own->pid_namespace || other->pid_namespace != own->pid_namespace ||
        other->user != own->user)
        return SHMEMI_UNREACHABLE;
    char path[64], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", other->pid, other->thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, line, sizeof line - 1) >= 0;
    bool is_gone = !is_read && (errno == ENOENT || errno == ESRCH);
    if (file >= 0)
        close(file);
    /* The state follows the thread's name, which is in brackets. */
    const char *name_end = strrchr(line, ')');
    if (!name_end || strlen(name_end) < 3)
        return is_gone ? SHMEMI_DEAD : SHMEMI_UNREACHABLE;
    return strchr("ZXx", name_end[2])  ? SHMEMI_DEAD
           : strchr("Tt", name_end[2]) ? SHMEMI_STOPPED
                                       : SHMEMI_RUNNING;
}
