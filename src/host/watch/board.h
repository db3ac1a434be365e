/* Writing this PE's status, and reading that of a PE whose memory is mapped. Only the watch thread
 * writes, and the rest needs no running job. */
#ifndef SHMEMI_WATCH_BOARD_H
#define SHMEMI_WATCH_BOARD_H

#include "host/job/status.h"

#include <stdbool.h>

void shmemi_board_write(shmemi_board *board, const shmemi_pe_status *status);
/* `reader` is this process. All but the PE's liveness stays 0 if it has yet to write. */
shmemi_pe_status shmemi_board_read(const shmemi_board *board, const shmemi_process *reader);

#endif
