/* Moved chunks that reads have asked for, and those that have come. Any thread may use it. One
 * thread fetches: it takes what is wanted, and gives back chunks or the cause of its failure. */
#pragma once

#include <stdatomic.h>

#include "store/chunk.h"

struct receipt {
    struct chunk_key key;
    int layer; /* late frames make a further chunk with the same key, and each is moved by itself */
    uint16_t checksum;
};

struct receipts {
    VEC_MEMBERS(struct receipt);
};

struct recall *recall_create(void);

/* Accepts NULL. */
void recall_destroy(struct recall *recall);

/* Whether all are at hand. The rest are wanted from now on. */
bool recall_ask(struct recall *recall, const struct receipts *receipts);

/* Likewise, but waits for them. */
int recall_wait(struct recall *recall, const struct receipts *receipts,
                const atomic_bool *is_interrupted, struct error *err);

/* Copies a chunk's body, which is empty if it counts as a gap. False if it is not at hand. */
bool recall_get(struct recall *recall, const struct receipt *receipt, struct buf *body);

/* Raised while there is something to take. */
int recall_wanted_flag(const struct recall *recall);

/* Replaces receipts with those that are wanted. Follow it with recall_finish. */
void recall_take(struct recall *recall, struct receipts *receipts);

/* Takes over the body. */
void recall_give(struct recall *recall, const struct receipt *receipt, struct buf *body);

/* failure is NULL if all were given. */
void recall_finish(struct recall *recall, const struct error *failure);

/* Raised by recall_finish, for the main thread, which lowers it. */
int recall_finished_flag(const struct recall *recall);

/* Fetches are numbered. This is the one that will get what was wanted last. */
int64_t recall_ticket(struct recall *recall);

/* 0 until that fetch has finished, 1 if it went well, and -1 if it or a later one failed. */
int recall_outcome(struct recall *recall, int64_t ticket, struct error *err);

/* Frees what has not been used for a while. */
void recall_tidy(struct recall *recall);
