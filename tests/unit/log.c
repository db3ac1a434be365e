/* A message of any length is one write, which a socket of packets shows. */
#include "check.h"

#include "common/log.h"

#include <sys/socket.h>
#include <unistd.h>

static void check_one_write(int pe, const char *start, int width)
{
    int ends[2], own_stderr = dup(STDERR_FILENO);
    char line[4096];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    shmemi_log_configure((shmemi_log_config){.pe = pe});
    CHECK_EQ(dup2(ends[0], STDERR_FILENO), STDERR_FILENO);
    shmemi_inform("call", "%0*d", width, 0);
    CHECK_EQ(dup2(own_stderr, STDERR_FILENO), STDERR_FILENO);

    ssize_t length = read(ends[1], line, sizeof line);
    CHECK(length > 0 && line[length - 1] == '\n');
    CHECK(strncmp(line, start, strlen(start)) == 0);
    close(ends[0]);
    close(ends[1]);
    close(own_stderr);
}

int main(void)
{
    for (int width = 1; width < 3000; width *= 3) {
        check_one_write(-1, "shmem: call: 0", width);
        check_one_write(12, "shmem: PE 12: call: 0", width);
    }
    return 0;
}
