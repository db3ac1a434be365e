/* UCX's transports take their settings only from the environment. */
#ifndef SHMEMI_UCX_VARIABLES_H
#define SHMEMI_UCX_VARIABLES_H

#include <stdbool.h>

/* Otherwise a connection to a host that is cut off holds up its caller for minutes. */
#define SHMEMI_NONBLOCKING_CONNECT "UCX_TCP_CONN_NB"

/* Until shmemi_restore_ucx_variables(). Returns false, having done nothing, if it is set already.
 */
bool shmemi_export(const char *name, const char *value);
/* These two do nothing unless we have set it. The first leaves other threads' getenv safe. */
void shmemi_change_export(const char *name, const char *value);
void shmemi_withdraw(const char *name);

#endif
