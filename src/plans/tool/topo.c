/* The output of nvidia-smi topo -m. GPUs come first in its rows and columns, so NICs, affinities
 * and the legend are never reached. */
#include "common/basics.h"
#include "plans/tool/matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t,;\""

/* Nominal GB/s. SOC is the SYS of old drivers. */
#define NVLINK_RATE 25.0
static const struct {
    const char *name;
    double rate;
} paths[] = {{"PIX", 16}, {"PXB", 12}, {"PHB", 10}, {"NODE", 8}, {"SYS", 6}, {"SOC", 6}};

typedef struct {
    char text[41];
} word;

/* It is empty at the end of the line. */
static word next_word(const char **rest)
{
    word next;
    *rest += strspn(*rest, SEPARATORS);
    size_t length = strcspn(*rest, SEPARATORS);
    snprintf(next.text, sizeof next.text, "%.*s", (int)length, *rest);
    *rest += length;
    return next;
}

/* The 3 of "GPU3", or -1. */
static long number_after(const char *prefix, word name)
{
    if (strncmp(name.text, prefix, strlen(prefix)) != 0)
        return -1;
    const char *digits = name.text + strlen(prefix);
    return *digits && !digits[strspn(digits, "0123456789")] ? strtol(digits, NULL, 10) : -1;
}

/* 0 if the word names no link. */
static double rate_of(word link)
{
    for (size_t i = 0; i < SHMEMI_COUNT_OF(paths); i++)
        if (strcmp(link.text, paths[i].name) == 0)
            return paths[i].rate;
    long nvlinks = number_after("NV", link);
    return nvlinks > 0 ? NVLINK_RATE * (double)nvlinks : 0;
}

bool shmemi_starts_topo(const shmemi_line *lines, int count)
{
    if (count < 2)
        return false;
    const char *heading = lines[0].text, *row = lines[1].text;
    word column = next_word(&heading), label = next_word(&row), self = next_word(&row);
    word link = next_word(&row);
    /* A table of numbers can have the same labels and diagonal. */
    bool has_numbers = strspn(link.text, "0123456789.") > 0 && !strstr(heading, "Affinity");
    return number_after("GPU", column) == 0 && number_after("GPU", label) == 0 &&
           strcmp(self.text, "X") == 0 && !has_numbers;
}

static shmemi_status read_gpu(shmemi_line line, int gpu, shmemi_bandwidths *matrix)
{
    const char *rest = line.text;
    word label = next_word(&rest);
    if (number_after("GPU", label) != gpu)
        return shmemi_fail("line %d: \"%s\" is where the row of GPU%d should be", line.number,
                           label.text, gpu);
    for (int peer = 0; peer < matrix->n_pes; peer++) {
        word link = next_word(&rest);
        double rate = rate_of(link);
        if (peer == gpu ? strcmp(link.text, "X") != 0 : rate == 0)
            return shmemi_fail("line %d: the link from GPU%d to GPU%d is \"%s\", where nvidia-smi "
                               "topo -m has %s",
                               line.number, gpu, peer, link.text,
                               peer == gpu ? "X" : "NV#, PIX, PXB, PHB, NODE or SYS");
        matrix->values[gpu * matrix->n_pes + peer] = rate;
    }
    return SHMEMI_OK;
}

shmemi_status shmemi_read_topo(const shmemi_line *lines, int count, shmemi_bandwidths *matrix)
{
    int n = 0;
    for (const char *heading = lines[0].text; number_after("GPU", next_word(&heading)) >= 0;)
        n++;
    if (n > SHMEMX_PLAN_MAX_PES)
        return shmemi_fail("line %d has more GPUs than the limit of %d", lines[0].number,
                           SHMEMX_PLAN_MAX_PES);
    matrix->n_pes = n;
    for (int gpu = 0; gpu < n; gpu++) {
        if (gpu + 1 == count)
            return shmemi_fail("it ends after line %d, with no row for GPU%d", lines[gpu].number,
                               gpu);
        if (read_gpu(lines[gpu + 1], gpu, matrix))
            return SHMEMI_FAILED;
    }
    return SHMEMI_OK;
}
