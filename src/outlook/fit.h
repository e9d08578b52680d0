/* Whether a pending job could ever run on a node, or in a partition. What is free is not asked. */
#pragma once

#include "base/map.h"
#include "outlook/gate.h"

/* Takes an expression of --constraint, and a node's features joined by commas. */
bool fit_features(const char *expression, const char *features);

/* Features, GPUs and CPUs. Memory is apart, since it may differ a little from node to node. */
bool fit_hardware(const struct bid *bid, const struct node *node);

int64_t fit_least_nodes(const struct job *job, const struct bid *bid);

/* Whether it is up, and takes the job's account, QOS and size. Groups are not known. */
bool fit_partition(const struct gate *gate, const struct job *job, const struct bid *bid,
                   const struct partition *partition);

/* The shortest time limit that the job will take; INT64_MAX if it wants no end, 0 if unknown. */
int64_t fit_least_time_s(const struct job *job, const struct bid *bid);
bool fit_time(const struct job *job, const struct bid *bid, const struct partition *partition);

/* A job's --nodelist and --exclude. */
struct choice {
    struct strings only; /* empty unless the required nodes are all that it needs */
    struct map allowed, excluded;
};

void choice_read(struct choice *choice, const struct job *job, const struct bid *bid);
bool choice_allows(const struct choice *choice, const char *node);
void choice_free(struct choice *choice);

/* Adds each name of a host list to a set. */
void fit_mark_hosts(struct map *set, const char *hosts);
