#include "tools/status/jobs.h"

#include "common/deadline.h"
#include "host/node/process.h"
#include "host/watch/board.h"

#include <fcntl.h>
#include <glob.h>
#include <shmem/detail/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A PE's own survey gives up sooner. */
#define PATIENCE_NS (5 * SHMEMI_SECOND)

static bool is_heap(const char *path)
{
    const char wanted[] = "/memfd:" SHMEMI_HEAP_FILE " ";
    char target[sizeof wanted] = "";
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, wanted) == 0;
}

/* False for a PE that is starting, or has just ended. */
static bool map_board(const char *path, status_local_pe *local)
{
    struct stat file;
    local->pid = (int)strtol(path + strlen("/proc/"), NULL, 10);
    local->file = open(path, O_RDWR | O_CLOEXEC);
    if (local->file < 0 || fstat(local->file, &file) != 0 || file.st_uid != geteuid() ||
        (size_t)file.st_size < sizeof *local->board)
        return false;
    local->inode = file.st_ino;
    local->board =
        mmap(NULL, sizeof *local->board, PROT_READ | PROT_WRITE, MAP_SHARED, local->file, 0);
    uint64_t nbytes = local->board == MAP_FAILED ? 0 : shmemi_load_acquire(&local->board->nbytes);
    if (nbytes == 0)
        return false;
    const char *version = local->board->version;
    if (nbytes == sizeof *local->board && strcmp(version, SHMEMI_VERSION_STRING) == 0)
        return true;
    fprintf(stderr, STATUS_PROGRAM ": process %d runs Causeway %.16s; use that one's tool\n",
            local->pid, version);
    return false;
}

static void read_program(status_job *job, int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    FILE *file = fopen(path, "re");
    if (file && fgets(job->program, sizeof job->program, file))
        job->program[strcspn(job->program, "\n")] = '\0';
    if (file)
        fclose(file);
}

static void add_to_job(status_job **jobs, status_local_pe local)
{
    while (*jobs && (*jobs)->locals->board->job != local.board->job)
        jobs = &(*jobs)->next;
    if (!*jobs) {
        *jobs = shmemi_new(1, sizeof **jobs);
        (*jobs)->n_pes = (int)local.board->n_pes;
        read_program(*jobs, local.pid);
    }
    status_job *job = *jobs;
    if (!(job->locals = reallocarray(job->locals, job->local_count + 1, sizeof local)))
        shmemi_die(STATUS_PROGRAM, "out of memory");
    bool is_new = true;
    for (int i = 0; i < job->local_count; i++)
        is_new &= job->locals[i].inode != local.inode;
    job->local_pes += is_new;
    job->locals[job->local_count++] = local;
}

status_job *status_find_jobs(void)
{
    status_job *jobs = NULL;
    glob_t found = {0};
    glob("/proc/[0-9]*/fd/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        status_local_pe local = {.file = -1};
        if (is_heap(found.gl_pathv[i]) && map_board(found.gl_pathv[i], &local))
            add_to_job(&jobs, local);
        else if (local.file >= 0)
            close(local.file);
    }
    globfree(&found);
    return jobs;
}

bool status_job_has(const status_job *job, int pid)
{
    for (int i = 0; i < job->local_count; i++)
        if (job->locals[i].pid == pid)
            return true;
    return false;
}

/* Another tool may ask too, and the answers are then written again. */
static bool ask(status_job *job, const status_local_pe *local)
{
    shmemi_board *board = local->board;
    uint64_t asked = __atomic_add_fetch(&board->asked, 1, __ATOMIC_SEQ_CST);
    ssize_t nbytes = job->n_pes * (ssize_t)sizeof *job->pes;
    for (uint64_t end = shmemi_awake_ns() + PATIENCE_NS; !shmemi_has_passed(end);) {
        uint64_t answered = shmemi_load_acquire(&board->answered);
        if (answered >= asked &&
            pread(local->file, job->pes, nbytes, (off_t)board->answers_at) == nbytes &&
            shmemi_load_acquire(&board->answered) == answered)
            return true;
        shmemi_sleep_awake(10 * SHMEMI_MS);
    }
    memset(job->pes, 0, nbytes);
    return false;
}

void status_survey(status_job *job)
{
    shmemi_process own = shmemi_own_process();
    job->pes = shmemi_new(job->n_pes, sizeof *job->pes);
    for (const status_local_pe *local = job->locals; local < job->locals + job->local_count;
         local++) {
        shmemi_pe_status status = shmemi_board_read(local->board, &own);
        /* Once a job has failed, its network stands still. */
        if (status.liveness == SHMEMI_RUNNING && !status.job_status) {
            ask(job, local);
            break;
        }
    }
    for (int i = 0; i < job->local_count; i++) {
        shmemi_pe_status status = shmemi_board_read(job->locals[i].board, &own);
        if (status.written_at && status.pe < job->n_pes)
            job->pes[status.pe] = status;
    }
}
