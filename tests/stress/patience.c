/* SHMEM_TIMEOUT ends the wait for an absent PE, whatever another user does to the sockets. This
 * process is one PE of two. */
#include "stranger.h"

#include "common/deadline.h"
#include "host/node/peers.h"

static void check_join_times_out(int my_pe)
{
    static int node_pes[] = {0, 1};
    shmemi_state.job = (shmemi_job){
        .my_pe = my_pe, .n_pes = 2, .node_pe = my_pe, .node_size = 2, .node_pes = node_pes};
    shmemi_set_timeout(200 * SHMEMI_MS);
    shmemi_group_address both[2];
    CHECK(shmemi_group_listen(&both[!my_pe]) == SHMEMI_OK);
    CHECK(shmemi_group_listen(&both[my_pe]) == SHMEMI_OK);
    abstract_address first = abstract_address_of(both->name + 1, both->name_bytes - 1);

    int ready[2];
    CHECK(pipe(ready) == 0);
    pid_t parent = getpid(), stranger = fork();
    if (stranger == 0) {
        become_nobody();
        fill_queue(&first);
        CHECK(write(ready[1], "", 1) == 1);
        for (; getppid() == parent; usleep(1000))
            fill_queue(&first);
        _exit(0);
    }
    close(ready[1]);
    CHECK(stranger > 0 && read(ready[0], &(char){0}, 1) == 1);
    CHECK(shmemi_group_join(both) == SHMEMI_FAILED && strstr(shmemi_failure(), "SHMEM_TIMEOUT"));
    CHECK(kill(stranger, SIGKILL) == 0 && waitpid(stranger, NULL, 0) == stranger);
    shmemi_group_leave();
}

int main(void)
{
    alarm(20);
    check_join_times_out(0);
    check_join_times_out(1);
    return 0;
}
