/* A chunk: one metric of one node, GPU or job, at one period, for a fixed block of time. */
#pragma once

#include "base/vec.h"
#include "model/series.h"

#define CHUNK_MAX_CELLS 360

struct chunk_key {
    enum period period;
    int64_t start_ms; /* of its block */
    int64_t subject;
    enum metric metric;
};

/* One window, as it is stored. It is unknown if no time is covered. */
struct cell_of_chunk {
    int64_t covered_ms;
    int64_t mean;     /* in the metric's resolution, divided by the period's precision */
    int64_t min, max; /* in its resolution */
};

struct chunk {
    struct chunk_key key;
    struct cell_of_chunk cells[CHUNK_MAX_CELLS];
};

int64_t chunk_length_ms(enum period period);
size_t chunk_cell_count(enum period period);

/* Ids lead with the time, then the subject. time_ms may lie anywhere in the block. */
int64_t chunk_id(enum period period, int64_t time_ms, int64_t subject, enum metric metric);
struct chunk_key chunk_key_of(enum period period, int64_t id);

static inline int64_t chunk_id_of(const struct chunk_key *key)
{
    return chunk_id(key->period, key->start_ms, key->subject, key->metric);
}

struct cell_of_chunk chunk_cell(const struct point *point, enum metric metric, enum period period);

/* Merges the part of it within clip into series. */
void chunk_add_to(const struct chunk *chunk, struct span clip, struct series *series);

void chunk_encode(struct buf *out, const struct chunk *chunk);

/* False if the body is damaged. */
bool chunk_decode(struct wire body, struct chunk_key key, struct chunk *chunk);

/* Of its values, however they are encoded. It is stored, so it never changes. */
uint16_t chunk_checksum(const struct chunk *chunk);
