/* What a credential allows. */
#pragma once

enum role {
    ROLE_NONE,
    ROLE_AGENT,     /* pushes a node's frames */
    ROLE_SCHEDULER, /* pushes the scheduler's snapshots */
    ROLE_USER,      /* reads their own jobs, and the cluster in aggregate */
    ROLE_ADMIN,     /* reads everything, and manages tokens */
};

const char *role_name(enum role role);

/* ROLE_NONE for a name that is no role's. */
enum role role_named(const char *name);
