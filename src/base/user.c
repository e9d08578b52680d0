#include "base/user.h"

#include <inttypes.h>
#include <pwd.h>

#include "base/alloc.h"
#include "base/number.h"

#define ENTRY_MAX_BYTES 16384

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
