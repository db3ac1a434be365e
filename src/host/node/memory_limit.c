#include "host/node/memory_limit.h"

#include "common/basics.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file's number at that place, counted from 0. False if it has none, as for "max". */
static bool read_number(const char *path, int place, uint64_t *number)
{
    char line[128], *start = line, *end = line;
    FILE *file = fopen(path, "re");
    bool has_line = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    for (int i = 0; has_line && i <= place; i++)
        *number = strtoull(start = end, &end, 10);
    return end != start;
}

/* In a container, only the outer end of the path may exist. */
static void walk_outwards(const char *root, char *group, const char *name, shmemi_cgroup *lowest)
{
    for (char *cut = strchr(group, '\0'); cut; cut = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        uint64_t limit = 0;
        struct stat file;
        *cut = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        if (read_number(path, 0, &limit) && limit <= lowest->limit && stat(path, &file) == 0)
            *lowest = (shmemi_cgroup){limit, file.st_ino};
    }
}

/* A line is "0::PATH" for version 2, and "NUMBER:CONTROLLERS:PATH" for version 1. */
shmemi_cgroup shmemi_find_cgroup(void)
{
    shmemi_cgroup lowest = {UINT64_MAX, 0};
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group && !*controllers)
            walk_outwards("/sys/fs/cgroup", group, "memory.max", &lowest);
        else if (group && strstr(controllers, "memory"))
            walk_outwards("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", &lowest);
    }
    fclose(groups);
    return lowest;
}

static uint64_t own_bytes(int place)
{
    uint64_t pages = 0;
    return read_number("/proc/self/statm", place, &pages) ? pages * getpagesize() : 0;
}

uint64_t shmemi_spare_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur - shmemi_min(limit.rlim_cur, own_bytes(0));
}

uint64_t shmemi_resident_bytes(void)
{
    return own_bytes(1);
}
