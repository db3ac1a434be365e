/* The command line. */
#ifndef CHECK_OPTIONS_H
#define CHECK_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool host, stream, kernel;
    bool json;
    uint64_t limit_ns;
} check_options;

/* Exits after --help, and after a mistake. */
check_options check_read_options(int argc, char **argv);

#endif
