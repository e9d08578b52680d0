/* What is concluded of one run from its summary: its findings. */
#pragma once

#include "diagnose/finding.h"
#include "model/event.h"
#include "model/run.h"
#include "model/settings.h"
#include "model/summary.h"

/* An Xid on one of the run's nodes, while it ran. */
struct incident {
    char node[NAME_SIZE];
    const struct allocation *allocation; /* the run's that it fell on, or NULL */
    struct event event;
};

struct incidents {
    VEC_MEMBERS(struct incident);
};

/* Borrowed. */
struct inquest {
    const struct rules *rules;
    const struct run *run;
    const struct summary *summary;
    const struct incidents *incidents; /* may be NULL */
};

/* Appends the run's findings. */
void inquest_find(const struct inquest *inquest, struct findings *findings);

/* For the inquest's own files. */

/* The GPUs that have both an allocation and a usage. */
size_t inquest_gpu_count(const struct inquest *inquest);
void inquest_add_gpu(const struct inquest *inquest, struct finding *finding, size_t gpu);

/* Makes a finding of the GPUs whose clue of this kind counts, and merges those clues into all. With
 * no test, any clue counts. NULL if none does. */
struct finding *inquest_gather(const struct inquest *inquest, struct findings *findings,
                               enum finding_kind kind, enum clue_kind clue,
                               bool (*counts)(const struct usage *usage, const struct clue *clue),
                               struct clue *all);

/* How long each of the finding's GPUs showed the merged clue, on average. */
struct label inquest_length_label(const struct finding *finding, const struct clue *all);

void inquest_find_in_work(const struct inquest *inquest, struct findings *findings);
void inquest_find_in_request(const struct inquest *inquest, struct findings *findings);
void inquest_find_in_hardware(const struct inquest *inquest, struct findings *findings);
