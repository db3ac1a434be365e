#include "transport/ucx/variables.h"

#include "transport/transport.h"

#include <stdlib.h>

static const char *exported[16];
static size_t exported_count;

bool shmemi_export(const char *name, const char *value)
{
    if (getenv(name) || setenv(name, value, true) != 0)
        return false;
    exported[exported_count++] = name;
    return true;
}

void shmemi_change_export(const char *name, const char *value)
{
    for (size_t i = 0; i < exported_count; i++)
        if (strcmp(exported[i], name) == 0)
            setenv(name, value, true);
}

void shmemi_withdraw(const char *name)
{
    for (size_t i = 0; i < exported_count; i++)
        if (strcmp(exported[i], name) == 0)
            unsetenv(name);
}

void shmemi_restore_ucx_variables(void)
{
    while (exported_count > 0)
        unsetenv(exported[--exported_count]);
}
