/* For a process that ends while its other threads go on. fflush(NULL) would wait for one that is
 * reading, as exit() does in newer versions of glibc, and fcloseall would take its buffer away. */
#ifndef SHMEMI_COMMON_FLUSH_H
#define SHMEMI_COMMON_FLUSH_H

/* It skips a stream that stays locked, whose holder may be writing the same bytes. */
void shmemi_flush_streams(void);
/* It runs no exit handlers. */
_Noreturn void shmemi_flush_and_exit(int status);

#endif
