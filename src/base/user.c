#include "base/user.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/number.h"

#define ENTRY_MAX_BYTES 16384
#define MAX_GROUPS 4096

/* A group's entry lists all of its members. */
#define GROUP_MAX_BYTES ((size_t)4 << 20)

char *user_name(int64_t uid)
{
    char space[ENTRY_MAX_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;

    getpwuid_r((uid_t)uid, &entry, space, sizeof(space), &found);
    return found ? xstrdup(found->pw_name) : xasprintf("%" PRId64, uid);
}

int64_t user_id(const char *name)
{
    char space[ENTRY_MAX_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    int64_t uid;

    getpwnam_r(name, &entry, space, sizeof(space), &found);
    if (found)
        return found->pw_uid;
    return number_parse(name, 0, UINT32_MAX - 1, &uid) ? uid : -1;
}

static char *names_of_groups(const gid_t *ids, int count)
{
    char *space = xcalloc(1, GROUP_MAX_BYTES);
    struct buf names = { 0 };

    for (int i = 0; i < count; i++) {
        struct group entry;
        struct group *found = NULL;

        getgrgid_r(ids[i], &entry, space, GROUP_MAX_BYTES, &found);
        if (found)
            buf_join(&names, ",", found->gr_name);
    }
    free(space);
    return buf_take(&names);
}

char *user_groups(const char *name)
{
    char space[ENTRY_MAX_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    gid_t ids[MAX_GROUPS];
    int count = MAX_GROUPS;

    getpwnam_r(name, &entry, space, sizeof(space), &found);
    if (!found || found->pw_uid == 0 || getgrouplist(name, found->pw_gid, ids, &count) < 0)
        return NULL;
    return names_of_groups(ids, count);
}
