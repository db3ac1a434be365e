/* For a test whose arguments name its steps, so that they can come in any order. */
#ifndef TEST_STEPS_H
#define TEST_STEPS_H

#include "check.h"

#include <string.h>

typedef struct {
    const char *name;
    void (*run)(void);
} test_step;

static inline void run_steps(const test_step *steps, size_t count, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t step = 0;
        while (strcmp(argv[i], steps[step].name) != 0)
            CHECK(++step < count);
        steps[step].run();
    }
}

#endif
