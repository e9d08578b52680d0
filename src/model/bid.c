#include "model/bid.h"

#define BID(member) FIELD(struct bid, member)
const struct field bid_fields[] = { BID(job_id), FIELDS_END };

#define FACTOR(member) FIELD(struct factor, member)
const struct field factor_fields[] = { FACTOR(job_id), FIELDS_END };
