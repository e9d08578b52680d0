#include "hub/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "store/copy.h"

#define KEY_MAX_BYTES ((size_t)1 << 20)

static int copy_key(const char *from_dir, const char *to_dir, const char *name, struct error *err)
{
    char *from = xasprintf("%s/%s", from_dir, name);
    char *to = xasprintf("%s/%s", to_dir, name);
    struct buf bytes = { 0 };
    int result = file_read(AT_FDCWD, from, KEY_MAX_BYTES, &bytes, err);

    if (result == 0)
        result = file_write_private(to, buf_text(&bytes), bytes.length, err);
    else if (errno == ENOENT)
        result = 0;
    buf_free(&bytes);
    free(from);
    free(to);
    return result;
}

/* SQLite would apply another store's log to the copy. */
static int check_vacant(const char *dir, struct error *err)
{
    static const char *const names[] = { "sweat.db", "sweat.db-wal" };
    int result = 0;

    for (size_t i = 0; result == 0 && i < COUNT_OF(names); i++) {
        char *path = xasprintf("%s/%s", dir, names[i]);

        if (access(path, F_OK) == 0)
            result = error_set(
                err, "%s exists, and is left alone; move it away, or name another folder", path);
        free(path);
    }
    return result;
}

static int put_in_place(const char *draft, const char *dir, struct error *err)
{
    char *path = xasprintf("%s/sweat.db", dir);
    const int dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int result = dir_fd < 0 || rename(draft, path) < 0 || fsync(dir_fd) < 0
                           ? error_set(err, "cannot write %s: %s", path, strerror(errno))
                           : 0;

    if (dir_fd >= 0)
        close(dir_fd);
    free(path);
    return result;
}

int backup_copy(const char *from_dir, const char *to_dir, struct error *err)
{
    static const char *const keys[] = { "admin.token", "agent.token", "signing.key", "tls.key",
                                        "tls.crt" };
    const int claim_fd = file_claim_dir(to_dir, err);
    char *from, *draft;
    int result;

    if (claim_fd < 0)
        return -1;
    from = xasprintf("%s/sweat.db", from_dir);
    draft = xasprintf("%s/sweat.db.partial", to_dir);
    unlink(draft);
    result = check_vacant(to_dir, err) < 0 || store_copy(from, draft, err) < 0 ? -1 : 0;
    if (result == 0 && store_check(draft, err) < 0)
        result = error_wrap(err, "the copy fails its check");
    for (size_t i = 0; result == 0 && i < COUNT_OF(keys); i++)
        result = copy_key(from_dir, to_dir, keys[i], err);
    if (result == 0)
        result = put_in_place(draft, to_dir, err);
    unlink(draft);
    free(from);
    free(draft);
    close(claim_fd);
    return result;
}

int backup_check(const char *dir, struct error *err)
{
    char *path = xasprintf("%s/sweat.db", dir);
    const int result = store_check(path, err);

    free(path);
    return result;
}
