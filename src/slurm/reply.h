/* Slurm's JSON replies. Their schema changes with every release, so values are read by their JSON
 * type and never by version. */
#pragma once

#include "base/json.h"

/* Reads a reply as it arrives and hands over the items of one top-level list, one at a time. A
 * big cluster's reply would take gigabytes if it were parsed whole. */
struct reply;

typedef int reply_item_fn(void *context, const json_t *item, struct error *err);

/* Borrows list_key. */
struct reply *reply_create(const char *list_key, reply_item_fn *on_item, void *context);
int reply_feed(struct reply *reply, const char *data, size_t length, struct error *err);

/* Fails unless the reply was whole, had the list, and reported no error. With its controller down,
 * squeue exits with 0 and an empty list: only the errors tell. */
int reply_finish(struct reply *reply, struct error *err);
void reply_destroy(struct reply *reply);

#define REPLY_INFINITE INT64_MAX

/* A plain number, or {"set", "infinite", "number"}. Gives unset for null and for Slurm's "no
 * value" markers. */
int64_t reply_number(const json_t *item, const char *path, int64_t unset);

/* A number that cannot be negative or infinite; 0 where it is not given. */
int64_t reply_count(const json_t *item, const char *path);

/* A limit given in minutes, as seconds or JOB_UNLIMITED; 0 where it is not given. */
int64_t reply_time_limit_s(const json_t *item, const char *path);

/* Appends a string, or a list's strings, joined by commas. */
void reply_words(struct buf *out, const json_t *item, const char *path);

/* The same in capitals, for states. */
void reply_state(struct buf *out, const json_t *item, const char *path);
