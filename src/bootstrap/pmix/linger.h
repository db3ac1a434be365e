/* Keeps the socket to the PMIx server open beyond PMIx_Finalize, ours or MPI's.
 *
 * Open MPI's servers answer a client's goodbye first and record it afterwards. If the socket closes
 * in between, they count the PE as dead, and end every later fence without it.
 */
#ifndef SHMEMI_PMIX_LINGER_H
#define SHMEMI_PMIX_LINGER_H

/* On PMIx's own thread. The socket then closes with the next connection's goodbye, whose answer
 * shows that this one's is recorded. */
void shmemi_linger_arrange(void);
/* Closes it now. Only as the process ends. */
void shmemi_linger_end(void);

#endif
