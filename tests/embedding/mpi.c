/* Beside MPI. Each argument is a step, so that the steps can come in any order. */
#include "embedding/mpi_owner.h"
#include "embedding/work.h"
#include "steps.h"

#include <shmemx_mpi.h>
#include <unistd.h>

static int world_rank, world_size, my_pe, n_pes;

static void start_mpi(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    my_pe = world_rank;
    n_pes = world_size;
}

/* The even ranks form one job and the odd ones another, both backwards. */
static void start_on_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
    MPI_Comm_rank(half, &my_pe);
    MPI_Comm_size(half, &n_pes);
    shmemx_init_mpi(half);
    MPI_Comm_free(&half);
}

static void use_mpi(void)
{
    int sum;
    MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, world_size * (world_size - 1) / 2);
}

/* PE 0 is inside MPI while the others use its memory. */
static void use_both(void)
{
    static long counter;
    counter = 0;
    check_job(my_pe, n_pes);
    shmem_long_atomic_fetch_inc(&counter, 0);
    use_mpi();
    CHECK_EQ(shmem_long_atomic_fetch(&counter, 0), n_pes);
    shmem_barrier_all();
}

static void start_on_world(void)
{
    my_pe = world_rank;
    n_pes = world_size;
    shmemx_init_mpi(MPI_COMM_WORLD);
}

static void use_shmem(void)
{
    check_job(my_pe, n_pes);
}

static void end_mpi(void)
{
    MPI_Finalize();
}

static void end_mpi_at_exit(void)
{
    atexit(end_mpi);
}

static void idle_past_timeout(void)
{
    sleep(9);
    puts("the handler has finished");
}

static void idle_at_exit(void)
{
    atexit(idle_past_timeout);
}

static void exit_globally(void)
{
    printf("%s", my_pe == 0 ? "unflushed output" : "");
    shmem_barrier_all();
    if (my_pe == 1)
        shmem_global_exit(0);
    shmem_barrier_all();
    exit(EXIT_FAILURE);
}

/* PE 0 finds a reason of its own to end the job, when another PE has begun to. */
static void exit_twice(void)
{
    shmem_barrier_all();
    if (my_pe == 0) {
        usleep(150000);
        printf("a late reason");
    }
    shmem_global_exit(3);
}

static void misuse(void)
{
    if (my_pe == 1)
        shmem_long_p(NULL, 0, n_pes);
    use_mpi();
}

int main(int argc, char **argv)
{
    const test_step steps[] = {{"mpi", start_mpi},
                               {"shmem", shmem_init},
                               {"world", start_on_world},
                               {"halves", start_on_halves},
                               {"use-mpi", use_mpi},
                               {"use-shmem", use_shmem},
                               {"use-both", use_both},
                               {"end-mpi", end_mpi},
                               {"end-mpi-at-exit", end_mpi_at_exit},
                               {"end-mpi-at-unload", end_mpi_at_unload},
                               {"idle-at-exit", idle_at_exit},
                               {"end-shmem", shmem_finalize},
                               {"global-exit", exit_globally},
                               {"exit-twice", exit_twice},
                               {"misuse", misuse}};
    run_steps(steps, COUNT_OF(steps), argc, argv);
    return 0;
}
