/* A stand-in for a slow directory of users, to be preloaded: getgrouplist does not return while the
 * file that DIRECTORY_STUCK names exists. Everybody has only their primary group. */
#include <grp.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int getgrouplist(const char *user, gid_t group, gid_t *groups, int *count)
{
    const char *path = getenv("DIRECTORY_STUCK");

    (void)user;
    while (path && access(path, F_OK) == 0)
        usleep(20000);
    groups[0] = group;
    *count = 1;
    return 1;
}
