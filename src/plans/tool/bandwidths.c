#include "plans/tool/bandwidths.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define LINE_BYTES 4096

/* The first row sets the size. A line with no numbers is no row. */
static shmemi_status read_row(char *text, int line, shmemi_bandwidths *matrix, int *rows)
{
    double row[SHMEMX_PLAN_MAX_PES];
    int count = 0;
    char *rest, *end;
    text[strcspn(text, "#")] = '\0';
    for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        if (count == SHMEMX_PLAN_MAX_PES)
            return shmemi_fail("line %d has more numbers than the limit of %d", line, count);
        row[count++] = strtod(word, &end);
        if (*end)
            return shmemi_fail("line %d: \"%.40s\" is not a number; a matrix is plain text with no "
                               "byte-order mark, and blanks between its numbers",
                               line, word);
    }
    if (count == 0)
        return SHMEMI_OK;
    if (*rows == 0)
        matrix->n_pes = count;
    if (count != matrix->n_pes || *rows == count)
        return shmemi_fail("line %d does not fit a square matrix of %d columns", line,
                           matrix->n_pes);
    memcpy(&matrix->values[(*rows)++ * count], row, count * sizeof *row);
    return SHMEMI_OK;
}

static shmemi_status read_rows(FILE *file, shmemi_bandwidths *matrix)
{
    char text[LINE_BYTES];
    int rows = 0;
    for (int line = 1; fgets(text, sizeof text, file); line++) {
        if (!strchr(text, '\n') && !feof(file))
            return shmemi_fail("line %d is not plain text of under %d bytes", line, LINE_BYTES);
        if (read_row(text, line, matrix, &rows))
            return SHMEMI_FAILED;
    }
    if (ferror(file))
        return shmemi_fail("%s", strerror(errno));
    if (rows == 0)
        return shmemi_fail("it has no numbers");
    if (rows < matrix->n_pes)
        return shmemi_fail("it has %d rows of %d numbers, and must be square", rows, matrix->n_pes);
    return SHMEMI_OK;
}

shmemi_status shmemi_bandwidths_from_file(const char *path, shmemi_bandwidths *matrix)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return shmemi_fail("%s", strerror(errno));
    shmemi_status status = read_rows(file, matrix);
    fclose(file);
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
