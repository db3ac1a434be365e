/* UCX takes the signals of errors, and SIGHUP, when it is loaded. They belong to the program,
 * unless the user has asked UCX for that. */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/debug.h>

static bool is_ucx_handling(int number)
{
    struct sigaction action;
    Dl_info handler;
    return sigaction(number, NULL, &action) == 0 && dladdr((void *)action.sa_handler, &handler) &&
           strstr(handler.dli_fname, "libucs");
}

__attribute__((constructor)) static void give_signals_back(void)
{
    static const int errors[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    bool wanted = getenv("UCX_ERROR_SIGNALS") || getenv("UCX_HANDLE_ERRORS");
    for (size_t i = 0; !wanted && i < sizeof errors / sizeof *errors; i++)
        if (is_ucx_handling(errors[i]))
            ucs_debug_disable_signal(errors[i]);
    if (!getenv("UCX_DEBUG_SIGNO") && is_ucx_handling(SIGHUP))
        ucs_debug_disable_signal(SIGHUP);
}
