#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

int file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
    const int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    int cause = fd < 0 ? errno : 0;

    buf_truncate(out, 0);
    while (!cause) {
        char block[8192];
        const ssize_t got = read(fd, block, sizeof(block));

        if (got == 0)
            break;
        if (got < 0)
            cause = errno == EINTR ? 0 : errno;
        else if (out->length + got > limit)
            cause = EFBIG;
        else
            buf_append(out, block, got);
    }
    if (fd >= 0)
        close(fd);
    if (!cause)
        return 0;
    error_format(err, "cannot read %s: %s", path, strerror(cause));
    errno = cause;
    return -1;
}

int file_list_folders(int dir_fd, const char *path, struct strings *paths)
{
    const int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;
    struct strings found = { 0 };

    if (!folder) {
        if (fd >= 0)
            close(fd);
        return -1;
    }
    while ((entry = readdir(folder))) {
        if (*entry->d_name != '.' && entry->d_type != DT_REG)
            *vec_push(&found) = xasprintf("%s/%s", path, entry->d_name);
    }
    closedir(folder);
    strings_sort(&found);
    vec_each (item, &found)
        *vec_push(paths) = *item;
    vec_free(&found);
    return 0;
}

int file_write_all(int fd, const void *data, size_t length)
{
    for (const char *at = data; length;) {
        const ssize_t written = write(fd, at, length);

        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0) {
            at += written;
            length -= written;
        }
    }
    return 0;
}

int file_write_private(const char *path, const void *data, size_t length, struct error *err)
{
    char *draft = xasprintf("%s.XXXXXX", path);
    const int fd = mkostemp(draft, O_CLOEXEC);
    int result = 0;

    if (fd < 0 || file_write_all(fd, data, length) < 0 || fsync(fd) < 0 ||
        rename(draft, path) < 0) {
        result = error_set(err, "cannot write %s: %s", path, strerror(errno));
        if (fd >= 0)
            unlink(draft);
    }
    if (fd >= 0)
        close(fd);
    free(draft);
    return result;
}

static void make_parents(const char *path)
{
    char *parent = xstrdup(path);
    size_t length = strlen(parent);

    while (length > 1 && parent[length - 1] == '/')
        parent[--length] = '\0';
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, 0755); /* A failure shows when the folder itself is made. */
        *slash = '/';
    }
    free(parent);
}

int file_claim_dir(const char *path, struct error *err)
{
    char *lock_path;
    int fd;

    make_parents(path);
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return error_set(err, "cannot make the folder %s: %s", path, strerror(errno));
    /* NFS locks only files that are open for writing, so the folder itself will not do. */
    lock_path = xasprintf("%s/lock", path);
    fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_format(err, "cannot write in the folder %s: %s", path, strerror(errno));
    } else if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        error_format(err, "cannot lock the folder %s: %s", path,
                     errno == EWOULDBLOCK ? "another process is using it" : strerror(errno));
        close(fd);
        fd = -1;
    }
    free(lock_path);
    return fd;
}
