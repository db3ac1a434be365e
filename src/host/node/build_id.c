#include "host/node/build_id.h"

#include "common/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static int read_build_id(struct dl_phdr_info *object, size_t info_bytes, void *digest)
{
    (void)info_bytes;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        const char *notes = (const char *)(object->dlpi_addr + header->p_vaddr);
        size_t unit = shmemi_max(header->p_align, 4);
        for (size_t at = 0; header->p_type == PT_NOTE && at < header->p_memsz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
            at = shmemi_round_up(at + sizeof *note + note->n_namesz, unit);
            if (note->n_type == NT_GNU_BUILD_ID && strcmp((char *)(note + 1), ELF_NOTE_GNU) == 0)
                *(uint64_t *)digest = shmemi_digest(1, notes + at, note->n_descsz);
            at = shmemi_round_up(at + note->n_descsz, unit);
        }
    }
    return 1;
}

uint64_t shmemi_program_identity(void)
{
    uint64_t digest = 0;
    dl_iterate_phdr(read_build_id, &digest);
    int file = digest ? -1 : open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return digest;
    char bytes[16 * SHMEMI_KIB];
    for (ssize_t nbytes; (nbytes = TEMP_FAILURE_RETRY(read(file, bytes, sizeof bytes))) > 0;)
        digest = shmemi_digest(digest, bytes, nbytes);
    close(file);
    return digest;
}
