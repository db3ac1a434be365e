#include "host/watch/board.h"

#include "common/digest.h"
#include "host/node/process.h"

/* A process that writes nothing for this long is frozen, or was stopped where /proc cannot tell. */
#define SILENT_NS (2 * SHMEMI_SECOND)

static uint64_t seal_of(const shmemi_pe_status *status)
{
    return shmemi_digest(1, status, sizeof *status);
}

void shmemi_board_write(shmemi_board *board, const shmemi_pe_status *status)
{
    const shmemi_sealed_status *own = board->own;
    bool is_second_older = shmemi_load_relaxed(&own[1].status.written_at) <
                           shmemi_load_relaxed(&own[0].status.written_at);
    shmemi_store_words(&board->own[is_second_older],
                       &(shmemi_sealed_status){*status, seal_of(status)}, sizeof *own);
}

shmemi_pe_status shmemi_board_read(const shmemi_board *board, const shmemi_process *reader)
{
    shmemi_pe_status newest = {0};
    for (size_t i = 0; i < SHMEMI_COUNT_OF(board->own); i++) {
        shmemi_sealed_status copy;
        shmemi_load_words(&copy, &board->own[i], sizeof copy);
        if (copy.seal == seal_of(&copy.status) && copy.status.written_at > newest.written_at)
            newest = copy.status;
    }
    newest.liveness = shmemi_liveness_of(reader, &newest.process);
    if (newest.liveness == SHMEMI_RUNNING || newest.liveness == SHMEMI_UNREACHABLE)
        newest.liveness = newest.written_at && newest.written_at + SILENT_NS > shmemi_now_ns()
                              ? SHMEMI_RUNNING
                              : SHMEMI_UNREACHABLE;
    return newest;
}
