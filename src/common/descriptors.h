#ifndef SHMEMI_DESCRIPTORS_H
#define SHMEMI_DESCRIPTORS_H

#include <dirent.h>
#include <stdint.h>
#include <sys/resource.h>

/* How many more files this process can open. */
static inline uint64_t shmemi_spare_descriptors(void)
{
    const uint64_t not_in_use = 3; /* the folder's own descriptor, and its two links */
    struct rlimit limit;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return 0;
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t spare = limit.rlim_cur + not_in_use;
    while (spare > 0 && readdir(folder))
        spare--;
    closedir(folder);
    return spare;
}

#endif
