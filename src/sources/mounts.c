#include "sources/mounts.h"

#include <limits.h>

#include "base/text.h"

void mounts_unescape(char *path)
{
    char *out = path;

    for (const char *at = path; *at; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
}

/* ID PARENT DEVICE ROOT PATH OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static void add_mount(const char *at, struct mounts *mounts)
{
    struct mount mount = { 0 };
    char path[PATH_MAX];
    char word[PATH_MAX];

    counter_scan(&at);
    counter_scan(&at);
    if (!text_word(&at, mount.device, sizeof(mount.device)) ||
        !text_word(&at, word, sizeof(word)) || !text_word(&at, path, sizeof(path)) || *path != '/')
        return;
    while (text_word(&at, word, sizeof(word)) && !text_equal(word, "-"))
        continue;
    if (!text_word(&at, mount.type, sizeof(mount.type)) || !text_word(&at, word, sizeof(word)))
        return;
    mounts_unescape(path);
    mount.path = xstrdup(path);
    mount.source = xstrdup(word);
    /* These options are the file system's own. A service's sandbox makes the mount's read-only. */
    if (text_word(&at, word, sizeof(word))) {
        mount.is_writable = text_list_has(word, "rw");
        mount.expires = text_equal(mount.type, "autofs") && !text_list_has(word, "timeout=0");
    }
    *vec_push(mounts) = mount;
}

int mounts_read(struct gauge *gauge, struct mounts *mounts, struct error *err)
{
    const char *text = gauge_read(gauge, err, "proc/self/mountinfo");

    for (const char *at = text; at && *at; at = text_next_line(at))
        add_mount(at, mounts);
    return text ? 0 : -1;
}

bool mounts_may_expire(const struct mounts *mounts, const struct mount *mount)
{
    vec_each (above, mounts) {
        const char *rest = mount->path;

        if (above->expires && text_skip(&rest, above->path) && (!*rest || *rest == '/'))
            return true;
    }
    return false;
}

void mounts_free(struct mounts *mounts)
{
    vec_each (mount, mounts) {
        free(mount->path);
        free(mount->source);
    }
    vec_free(mounts);
}

const struct mount *mounts_find(const struct mounts *mounts, const char *path)
{
    for (size_t i = mounts->count; i-- > 0;) {
        if (text_equal(mounts->items[i].path, path))
            return &mounts->items[i];
    }
    return NULL;
}

bool mounts_type_is_nfs(const char *type)
{
    return text_equal(type, "nfs") || text_equal(type, "nfs4");
}
