/* A stand-in for a dead network mount, to be preloaded: fstatfs on a folder does not return while
 * a file named DEAD is in it. */
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static int wait_and_ask(int fd, void *status)
{
    while (faccessat(fd, "DEAD", F_OK, 0) == 0)
        usleep(20000);
    return (int)syscall(SYS_fstatfs, fd, status);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int fstatfs64(int fd, struct statfs64 *status)
{
    return wait_and_ask(fd, status);
}
