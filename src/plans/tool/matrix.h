/* The layouts of a file of link bandwidths. docs/plans.md describes them. */
#ifndef SHMEMI_MATRIX_H
#define SHMEMI_MATRIX_H

#include "plans/tool/bandwidths.h"

/* With no comment or escape code, and with something besides separators. */
typedef struct {
    char *text;
    int number;
} shmemi_line;

/* table.c. Reading cuts up the lines, of which there is at least one. */
shmemi_status shmemi_read_table(const shmemi_line *lines, int count, shmemi_bandwidths *matrix);

/* topo.c. The output of nvidia-smi topo -m, which starts at a heading of GPUs. */
bool shmemi_starts_topo(const shmemi_line *lines, int count);
shmemi_status shmemi_read_topo(const shmemi_line *lines, int count, shmemi_bandwidths *matrix);

/* measured.c. The output of shmem-check --json, which is read whole, and not by lines. */
bool shmemi_starts_json(const char *text);
shmemi_status shmemi_read_measured(const char *text, size_t nbytes, shmemi_bandwidths *matrix);

#endif
