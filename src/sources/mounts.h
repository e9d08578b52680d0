/* The mounted file systems, from /proc/self/mountinfo. Reading that touches none of them. */
#pragma once

#include "sources/gauge.h"

struct mount {
    char device[24]; /* MAJOR:MINOR, which all mounts of one file system share */
    char type[24];
    char *path;
    char *source;
    bool is_writable;
    bool expires; /* an autofs point that unmounts what is not used */
};

struct mounts {
    VEC_MEMBERS(struct mount);
};

/* Appends them in the order in which they were mounted. Uses the gauge's text. */
int mounts_read(struct gauge *gauge, struct mounts *mounts, struct error *err);
void mounts_free(struct mounts *mounts);

/* The one that the path leads to; NULL if nothing is mounted there. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path);

/* Whether autofs would unmount it once nobody uses it. */
bool mounts_may_expire(const struct mounts *mounts, const struct mount *mount);

/* Undoes the kernel's \040 for a space, and the like. */
void mounts_unescape(char *path);

bool mounts_type_is_nfs(const char *type);
