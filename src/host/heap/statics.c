#include "host/heap/statics.h"

#include "common/basics.h"

#include <link.h>

/* The executable comes first. What the loader makes read-only after relocation is left out. */
static int measure_executable(struct dl_phdr_info *object, size_t info_bytes, void *result)
{
    (void)info_bytes;
    uintptr_t start = UINTPTR_MAX, end = 0, read_only_end = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        uintptr_t address = object->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO)
            read_only_end = address + header->p_memsz;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W)) {
            start = shmemi_min(start, address);
            end = shmemi_max(end, address + header->p_memsz);
        }
    }
    start = shmemi_max(start, read_only_end);
    if (start < end)
        *(shmemi_segment *)result = (shmemi_segment){(char *)start, end - start};
    return 1;
}

shmemi_segment shmemi_find_statics(void)
{
    shmemi_segment statics = {0};
    dl_iterate_phdr(measure_executable, &statics);
    return statics;
}
