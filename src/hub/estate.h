/* What the cluster had in some span of the past, node by node, ready to be shared out. */
#pragma once

#include "diagnose/capacity.h"
#include "hub/hub.h"
#include "store/history.h"

/* An era of a node. */
struct plot {
    struct stock stock; /* first, so that a grant's stock is its plot */
    const struct era *era;
    const char *gpu_type;      /* Slurm's, or else the driver's model; "" if unknown */
    double price;              /* of a GPU-hour, or NAN */
    const struct waits *waits; /* in its partitions */
};

/* Borrows from the hub, until hub_end. */
struct estate {
    struct eras eras;
    struct plot *plots; /* one for each era */
    struct map facts;   /* by node, of struct facts */
    struct map waits;   /* by list of partitions */
    int64_t unheard_ms; /* how much of the span the scheduler was not heard */
};

void estate_load(struct estate *estate, struct hub *hub, struct span span);
void estate_free(struct estate *estate);

/* Adds what a job held. grants must stay in place. */
void estate_claim(struct estate *estate, const char *node, const struct fact *held);

/* Fills in the grants and the plots' stocks. Call it once, after all claims. */
void estate_share_out(struct estate *estate);

/* For how much of a span jobs were waiting for GPUs in a partition that the plot was in. */
int64_t estate_wanted_ms(const struct plot *plot, struct span span);
