#include "model/bid.h"

#define BID(member) FIELD(struct bid, member)
const struct field bid_fields[] = {
    BID(job_id),         BID(priority),
    BID(eligible_s),     BID(start_s),
    BID(detail),         BID(dependency),
    BID(reservation),    BID(features),
    BID(required_nodes), BID(excluded_nodes),
    BID(tres),           BID(time_min_s),
    BID(array_limit),    BID(cpus),
    BID(memory_bytes),   BID(gpus),
    BID(shards),         BID(mps),
    BID(gpu_types),      BID(needs_every_type),
    BID(least_nodes),    FIELDS_END,
};

#define FACTOR(member) FIELD(struct factor, member)
const struct field factor_fields[] = {
    FACTOR(job_id),      FACTOR(partition),  FACTOR(priority), FACTOR(age),
    FACTOR(association), FACTOR(fair_share), FACTOR(job_size), FACTOR(partition_factor),
    FACTOR(qos),         FACTOR(tres),       FACTOR(site),     FACTOR(nice),
    FIELDS_END,
};
