/* Which process is the PE that the launcher's variables describe, as its children have them too. */
#ifndef SHMEMI_PMIX_IDENTITY_H
#define SHMEMI_PMIX_IDENTITY_H

#include <stdbool.h>

/* False if another process is that PE, or was and has started this one. Otherwise this one is, for
 * the rest of its life. One thread at a time. */
bool shmemi_identity_claim(void);

#endif
