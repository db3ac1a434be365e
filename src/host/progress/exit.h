/* shmem_global_exit. A launcher's abort neither flushes the other PEs' output nor passes on status
 * 0, so every PE is told to end by itself. */
#ifndef SHMEMI_PROGRESS_EXIT_H
#define SHMEMI_PROGRESS_EXIT_H

#include <stdbool.h>
#include <stdint.h>

bool shmemi_exit_is_underway(void);
/* Whether a thread stays for good in the library or in exit(). It may hold locks. */
bool shmemi_exit_has_parked_thread(void);
/* The other PEs have then left, so a call that releases something together with them does nothing.
 */
bool shmemi_exit_is_in_handler(void);

/* Whether this thread is running the exit handlers of its own global exit. While that of another
 * thread or PE is underway, this does not return. */
bool shmemi_exit_is_mine(void);

/* For the progress thread: true, once, if another PE has asked this one to end. Some thread must
 * then pass on the result of the second call, and make the third. */
bool shmemi_exit_accept_request(void);
uint64_t shmemi_exit_take_over(void);
_Noreturn void shmemi_exit_follow(void);

/* For waiting threads: what they wait for will not come, so this then does not return. In an exit
 * handler, it ends the process. */
void shmemi_exit_park_if_ending(void);
/* After a test that has failed. It ends an exit handler likewise, as that may be polling. */
void shmemi_exit_end_if_in_handler(void);

/* For the thread that calls for a global exit. Between these two, it writes the first's result to
 * other PEs' exit requests. */
uint64_t shmemi_exit_begin(int status);
void shmemi_exit_leave(void);
/* After its exit handlers. The process may then be killed at any moment. */
void shmemi_exit_finish(void);

#endif
