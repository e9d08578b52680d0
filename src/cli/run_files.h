/* The recordings of `sweat run`: one for each node, each a new file. Their names follow a rule, so
 * that the recorder that reports can find the others. */
#pragma once

#include "cli/run_place.h"

/* The path that the names are made from. given is the argument of --output, or NULL. The caller
 * frees the result. */
char *run_files_base(const struct run_place *place, const char *given);

/* Makes this recorder's file, in the temporary folder if need be, and says where it is. Returns its
 * descriptor and sets *path, which the caller frees; or says why not, and returns -1. */
int run_files_create(const struct run_place *place, const char *base, char **path);

/* Of the frames that a node's recorder writes. */
int64_t run_files_stream(const char *id, const char *node);

/* The path of another node's recording of the same command, or NULL. The caller frees it. */
char *run_files_find(const char *base, const char *id, const char *node);

/* False if the file has no frame. */
bool run_files_read_last(const char *path, struct frame *frame);
