#include "model/role.h"

#include "base/text.h"

static const char *const names[] = {
    [ROLE_NONE] = "none", [ROLE_AGENT] = "agent", [ROLE_SCHEDULER] = "scheduler",
    [ROLE_USER] = "user", [ROLE_ADMIN] = "admin",
};

const char *role_name(enum role role)
{
    return names[role];
}

enum role role_named(const char *name)
{
    for (enum role role = ROLE_AGENT; role <= ROLE_ADMIN; role++) {
        if (text_equal(names[role], name))
            return role;
    }
    return ROLE_NONE;
}
