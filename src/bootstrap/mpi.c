/* Callbacks on the MPI that this process has loaded, which neither the library nor the program need
 * link. It may have Open MPI's binary interface or MPICH's. */
#include "bootstrap/bootstrap.h"

#include <argz.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define MPICH_COMM_NULL 0x04000000
#define MPICH_COMM_WORLD 0x44000000
#define MPICH_BYTE 0x4c00010d

/* A pointer in Open MPI and an int in MPICH. Either is passed as a word, and lies at its start. */
typedef uintptr_t handle;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an int is the start of a word");

typedef struct {
    void *library;
    size_t handle_bytes;
    handle null, world, byte, comm;
    int (*finalized)(int *flag);
    int (*comm_dup)(handle comm, handle *copy);
    int (*comm_free)(handle *comm);
    int (*comm_rank)(handle comm, int *rank);
    int (*comm_size)(handle comm, int *size);
    int (*allgather)(const void *mine, int count, handle type, void *all, int each_count,
                     handle each_type, handle comm);
    int (*barrier)(handle comm);
    int (*abort)(handle comm, int status);
} loaded_mpi;

static bool answers_yes(void *library, const char *question)
{
    int flag = 0, (*ask)(int *flag) = dlsym(library, question);
    return ask && ask(&flag) == 0 && flag;
}

typedef struct {
    char *text;
    size_t nbytes;
} name_list;

static int note_name(struct dl_phdr_info *object, size_t size, void *list)
{
    name_list *names = list;
    (void)size;
    return argz_add(&names->text, &names->nbytes, object->dlpi_name);
}

/* The program comes first, under an empty name, and stands for all global symbols: it may have its
 * own copies of Open MPI's handles. The rest finds what was opened with RTLD_LOCAL. */
static void *open_running_mpi(void)
{
    name_list names = {0};
    void *found = NULL;
    dl_iterate_phdr(note_name, &names);
    for (char *name = NULL; !found && (name = argz_next(names.text, names.nbytes, name));) {
        void *library = dlopen(*name ? name : NULL, RTLD_LAZY | RTLD_NOLOAD);
        if (library && answers_yes(library, "MPI_Initialized") &&
            !answers_yes(library, "MPI_Finalized"))
            found = library;
        else if (library)
            dlclose(library);
    }
    free(names.text);
    return found;
}

bool shmemi_mpi_is_running(void)
{
    void *library = open_running_mpi();
    if (library)
        dlclose(library);
    return library;
}

static bool find_handles(loaded_mpi *mpi)
{
    mpi->handle_bytes = sizeof(void *);
    mpi->null = (handle)dlsym(mpi->library, "ompi_mpi_comm_null");
    mpi->world = (handle)dlsym(mpi->library, "ompi_mpi_comm_world");
    mpi->byte = (handle)dlsym(mpi->library, "ompi_mpi_byte");
    if (mpi->world)
        return true;
    mpi->handle_bytes = sizeof(int);
    mpi->null = MPICH_COMM_NULL;
    mpi->world = MPICH_COMM_WORLD;
    mpi->byte = MPICH_BYTE;
    /* MPICH's mpi.h names this, so all that share its interface export it. */
    return dlsym(mpi->library, "MPIR_Dup_fn");
}

static bool find_functions(loaded_mpi *mpi)
{
    return (mpi->finalized = dlsym(mpi->library, "MPI_Finalized")) &&
           (mpi->comm_dup = dlsym(mpi->library, "MPI_Comm_dup")) &&
           (mpi->comm_free = dlsym(mpi->library, "MPI_Comm_free")) &&
           (mpi->comm_rank = dlsym(mpi->library, "MPI_Comm_rank")) &&
           (mpi->comm_size = dlsym(mpi->library, "MPI_Comm_size")) &&
           (mpi->allgather = dlsym(mpi->library, "MPI_Allgather")) &&
           (mpi->barrier = dlsym(mpi->library, "MPI_Barrier")) &&
           (mpi->abort = dlsym(mpi->library, "MPI_Abort"));
}

static bool is_over(const loaded_mpi *mpi)
{
    int over = 1;
    mpi->finalized(&over);
    return over;
}

static int allgather(void *all, const void *mine, size_t nbytes, void *context)
{
    const loaded_mpi *mpi = context;
    return mpi->allgather(mine, (int)nbytes, mpi->byte, all, (int)nbytes, mpi->byte, mpi->comm);
}

static int barrier(void *context)
{
    const loaded_mpi *mpi = context;
    return is_over(mpi) ? -1 : mpi->barrier(mpi->comm);
}

static void abort_job(int status, void *context)
{
    const loaded_mpi *mpi = context;
    if (!is_over(mpi))
        mpi->abort(mpi->comm, status);
}

static void release(void *context)
{
    loaded_mpi *mpi = context;
    if (!is_over(mpi))
        mpi->comm_free(&mpi->comm);
    dlclose(mpi->library);
    free(mpi);
}

static shmemi_status duplicate(loaded_mpi *mpi, const void *comm)
{
    if (!find_handles(mpi) || !find_functions(mpi))
        return shmemi_fail("this process's MPI has neither Open MPI's binary interface nor "
                           "MPICH's; start with shmemx_init_mpi first");
    handle given = comm ? 0 : mpi->world;
    if (comm)
        memcpy(&given, comm, mpi->handle_bytes);
    if (!given || given == mpi->null)
        return shmemi_fail(
            "mpi_comm points to MPI_COMM_NULL; start only on the members of a communicator");
    int result = mpi->comm_dup(given, &mpi->comm);
    return result == 0 ? SHMEMI_OK
                       : shmemi_fail("MPI_Comm_dup returned %d; mpi_comm must point to an MPI_Comm",
                                     result);
}

shmemi_status shmemi_mpi_callbacks(const void *comm, shmemx_bootstrap_t *callbacks)
{
    loaded_mpi mpi = {.library = open_running_mpi()};
    if (!mpi.library)
        return shmemi_fail("no MPI is running in this process; call MPI_Init first or, if MPI is "
                           "linked statically, start with shmemx_init_mpi");
    if (duplicate(&mpi, comm) != SHMEMI_OK) {
        dlclose(mpi.library);
        return SHMEMI_FAILED;
    }
    void *context = memcpy(shmemi_new(1, sizeof mpi), &mpi, sizeof mpi);
    *callbacks = (shmemx_bootstrap_t){0, 0, allgather, barrier, abort_job, release, context};
    mpi.comm_rank(mpi.comm, &callbacks->my_pe);
    mpi.comm_size(mpi.comm, &callbacks->n_pes);
    return SHMEMI_OK;
}
