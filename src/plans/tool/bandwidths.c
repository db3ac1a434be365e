#include "plans/tool/bandwidths.h"

#include "plans/tool/matrix.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LINES 1024

/* Of a terminal's code for a text style, or 0. Pasting one often loses its escape character. */
static size_t style_length(const char *text)
{
    size_t length = *text == '\033';
    if (text[length] != '[')
        return 0;
    size_t parameters = strspn(text + length + 1, "0123456789;");
    return (length || parameters) && text[length + 1 + parameters] == 'm' ? length + parameters + 2
                                                                          : 0;
}

/* Removes styles and the comment, and makes no-break spaces plain. */
static void clean(char *line)
{
    char *kept = line;
    for (bool quoted = false; *line && (quoted || *line != '#');) {
        quoted ^= *line == '"';
        if (style_length(line)) {
            line += style_length(line);
        } else if (strncmp(line, "\xc2\xa0", 2) == 0) {
            *kept++ = ' ';
            line += 2;
        } else {
            *kept++ = *line++;
        }
    }
    *kept = '\0';
}

static shmemi_status split_lines(char *text, const char *end, shmemi_line *lines, int *count)
{
    for (int number = 1; text < end; number++) {
        char *line = text, *stop = text + strcspn(text, "\r\n");
        if (stop < end && !*stop)
            return shmemi_fail("line %d has a NUL byte; a matrix is text, in UTF-8", number);
        text = stop + (strncmp(stop, "\r\n", 2) == 0 ? 2 : 1);
        *stop = '\0';
        clean(line);
        if (!line[strspn(line, " \t,;\"")])
            continue;
        if (*count == MOST_LINES)
            return shmemi_fail("line %d is beyond the limit of %d lines of text", number,
                               MOST_LINES);
        lines[(*count)++] = (shmemi_line){line, number};
    }
    return *count ? SHMEMI_OK : shmemi_fail("it has no numbers");
}

static shmemi_status read_matrix(char *text, size_t nbytes, shmemi_bandwidths *matrix)
{
    shmemi_line lines[MOST_LINES];
    size_t start;
    int count = 0;
    if (shmemi_plan_check_text(text, nbytes, &start) ||
        split_lines(text + start, text + nbytes, lines, &count))
        return SHMEMI_FAILED;
    for (int i = 0; i < count; i++)
        if (shmemi_starts_topo(lines + i, count - i))
            return shmemi_read_topo(lines + i, count - i, matrix);
    return shmemi_read_table(lines, count, matrix);
}

shmemi_status shmemi_bandwidths_from_file(const char *path, shmemi_bandwidths *matrix)
{
    char *text;
    size_t nbytes;
    shmemi_status status = shmemi_plan_read_file(path, &text, &nbytes);
    if (status == SHMEMI_OK)
        status = read_matrix(text, nbytes, matrix);
    free(text);
    return status;
}

static bool has_switch(const struct hwloc_distances_s *links)
{
    for (unsigned i = 0; i < links->nbobjs; i++)
        if (links->objs[i]->subtype && strcmp(links->objs[i]->subtype, "NVSwitch") == 0)
            return true;
    return false;
}

/* GPUs that reach one switch count as linked. The switches' ports and the processors drop out. */
static shmemi_status read_links(hwloc_topology_t topology, struct hwloc_distances_s *links,
                                shmemi_bandwidths *matrix)
{
    /* The closure would erase direct links, so it is only for machines with a switch. */
    if (has_switch(links) &&
        hwloc_distances_transform(topology, links, HWLOC_DISTANCES_TRANSFORM_TRANSITIVE_CLOSURE,
                                  NULL, 0))
        return shmemi_fail("cannot follow the links through switches: %s", strerror(errno));
    for (unsigned i = 0; i < links->nbobjs; i++)
        if (links->objs[i]->type != HWLOC_OBJ_OS_DEVICE)
            links->objs[i] = NULL;
    if (hwloc_distances_transform(topology, links, HWLOC_DISTANCES_TRANSFORM_REMOVE_NULL, NULL,
                                  0) ||
        links->nbobjs > SHMEMX_PLAN_MAX_PES)
        return shmemi_fail("the NVLinks must join from 2 to %d GPUs", SHMEMX_PLAN_MAX_PES);
    matrix->n_pes = (int)links->nbobjs;
    for (unsigned i = 0; i < links->nbobjs * links->nbobjs; i++)
        matrix->values[i] = (double)links->values[i];
    return SHMEMI_OK;
}

shmemi_status shmemi_bandwidths_from_hwloc(shmemi_bandwidths *matrix)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology))
        return shmemi_fail("%s", strerror(errno));
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    struct hwloc_distances_s *links;
    unsigned count = 1;
    shmemi_status status;
    if (hwloc_topology_load(topology) ||
        hwloc_distances_get_by_name(topology, "NVLinkBandwidth", &count, &links, 0) || count == 0) {
        status = shmemi_fail("it finds no NVLinks; it needs its NVML plugin for that, or give "
                             "--bandwidths FILE");
    } else {
        status = read_links(topology, links, matrix);
        hwloc_distances_release(topology, links);
    }
    hwloc_topology_destroy(topology);
    return status;
}
