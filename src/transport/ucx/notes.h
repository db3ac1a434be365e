/* Notes leave through a worker of their own, which the first one opens. So they pass whatever holds
 * up the channels, and move while those stand still. transport.h has the rest of its functions. */
#ifndef SHMEMI_UCX_NOTES_H
#define SHMEMI_UCX_NOTES_H

/* Drops those that are unsent. This may be repeated. */
void shmemi_notes_close(void);

#endif
