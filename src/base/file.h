/* Whole files and folders. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"

/* Replaces out with the file's contents; a relative path starts at dir_fd (or AT_FDCWD).
 * Fails if there are more than limit bytes. On failure errno tells why, too. */
int file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);

/* Appends PATH/NAME for each folder, or link, within a folder, in natural order. path may be one of
 * the list's own. Returns -1 and sets errno on failure. */
int file_list_folders(int dir_fd, const char *path, struct strings *paths);

/* Returns -1 and sets errno unless every byte was written. */
int file_write_all(int fd, const void *data, size_t length);

/* Replaces the file in one durable step. Only its owner can read it. */
int file_write_private(const char *path, const void *data, size_t length, struct error *err);

/* Makes the folder (mode 0700) and its parents if need be, and keeps other processes from claiming
 * it until the returned descriptor is closed. */
int file_claim_dir(const char *path, struct error *err);
