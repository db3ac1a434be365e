/* Loading and starting the library leaves the program's signals alone, unless UCX is asked to take
 * them. It is not linked to the library, whose path is the argument. */
#include "check.h"

#include <dlfcn.h>
#include <signal.h>

static void handle(int number)
{
    (void)number;
}

static void call(void *library, const char *name)
{
    void (*function)(void) = (void (*)(void))dlsym(library, name);
    CHECK(function);
    function();
}

int main(int argc, char **argv)
{
    struct sigaction before[NSIG] = {0}, after;
    signal(SIGSEGV, handle);
    signal(SIGHUP, SIG_IGN);
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    CHECK(library);
    call(library, "shmem_init");
    for (int number = 1; number < SIGSYS; number++) {
        bool asked = number == SIGBUS && getenv("UCX_ERROR_SIGNALS");
        CHECK_EQ(sigaction(number, NULL, &after), 0);
        CHECK_EQ(after.sa_handler != before[number].sa_handler, asked);
    }
    call(library, "shmem_finalize");
    return 0;
}
