/* No priority puts a constructor behind those that have none, and the loader has no hook for their
 * end. So we take the last place in the file's list, and call its owner from there. */
#include "device/cuda/constructors.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void constructor(int argc, char **argv, char **environment);

typedef struct deferred {
    struct deferred *earlier;
    constructor *displaced;
    void (*act)(void *);
    void *argument;
} deferred;

typedef struct {
    uintptr_t address;
    constructor **last;
    uintptr_t read_only_start, read_only_end;
} file_search;

/* A stack, since a constructor may load another library, which is then finished first. */
static _Thread_local deferred *latest;

static void run_last(int argc, char **argv, char **environment)
{
    deferred entry = *latest;
    free(latest);
    latest = entry.earlier;
    entry.displaced(argc, argv, environment);
    entry.act(entry.argument);
}

static constructor **last_constructor(uintptr_t base, const ElfW(Dyn) * dynamic)
{
    uintptr_t start = 0, nbytes = 0;
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++) {
        if (dynamic->d_tag == DT_INIT_ARRAY)
            start = base + dynamic->d_un.d_ptr;
        if (dynamic->d_tag == DT_INIT_ARRAYSZ)
            nbytes = dynamic->d_un.d_val;
    }
    return start && nbytes ? (constructor **)(start + nbytes) - 1 : NULL;
}

static int examine_file(struct dl_phdr_info *file, size_t unused, void *context)
{
    file_search *search = context, found = {.address = search->address};
    const ElfW(Dyn) *dynamic = NULL;
    bool holds = false;
    (void)unused;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            holds |= search->address - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = (const void *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            found.read_only_start = start;
            found.read_only_end = start + segment->p_memsz;
        }
    }
    if (holds) {
        found.last = last_constructor(file->dlpi_addr, dynamic);
        *search = found;
    }
    return holds;
}

shmemi_status shmemi_after_constructors(const void *address, void (*act)(void *), void *argument)
{
    file_search file = {.address = (uintptr_t)address};
    dl_iterate_phdr(examine_file, &file);
    if (!file.last)
        return shmemi_fail("its file has no list of constructors");

    /* The loader rounds both ends of what it protects down. */
    uintptr_t page_bytes = sysconf(_SC_PAGESIZE), page = (uintptr_t)file.last & -page_bytes;
    bool read_only =
        page >= (file.read_only_start & -page_bytes) && page < (file.read_only_end & -page_bytes);
    if (read_only && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return shmemi_fail("cannot write to its file's list of constructors: %s", strerror(errno));
    deferred *entry = shmemi_new(1, sizeof *entry);
    *entry = (deferred){latest, *file.last, act, argument};
    latest = entry;
    *file.last = run_last;
    if (read_only)
        mprotect((void *)page, page_bytes, PROT_READ);
    return SHMEMI_OK;
}
