/* A chunk as plain series, one for each facet of its windows. docs/formats.md gives the rules. */
#pragma once

#include "ship/write.h"

/* After a metric's name, in every series but its 10 s mean. */
#define FACETS_SUFFIX ":detail"

enum facet {
    FACET_MEAN,
    FACET_MIN,
    FACET_MAX,
    FACET_COVERED,
    FACET_MEAN_LOW, /* the low digits of a number that has more than VictoriaMetrics keeps */
    FACET_MIN_LOW,
    FACET_MAX_LOW,
    FACET_COUNT
};

struct facets {
    struct chunk_key key;
    bool is_torn;      /* some window was given two values, or one that no chunk can have */
    int64_t numbers[]; /* for each facet, one for each window */
};

/* -1 if the label "stat" is none of ours. */
int facets_named(const char *name);

/* The caller frees what these return. */
struct facets *facets_create(struct chunk_key key);
struct facets *facets_of(const struct chunk *chunk);

/* Adds a sample that was read back. A repeat changes nothing. */
void facets_add(struct facets *facets, enum facet facet, int64_t time_ms, double value);
void facets_to_chunk(const struct facets *facets, struct chunk *chunk);

enum likeness {
    LIKENESS_SAME,
    LIKENESS_PART, /* adding samples would make it the same */
    LIKENESS_NONE,
};

/* found may be NULL, here and below. */
enum likeness facets_compare(const struct facets *found, const struct facets *wanted);

/* Appends the samples that were not found. labels has those of the subject. */
void facets_write(const struct facets *found, const struct facets *wanted, int layer,
                  struct labels *labels, struct write *write);

/* A 10 s mean, as it would be written from its chunk. */
double facets_mean(const struct point *point, enum metric metric);
