/* As much of one run's digest as the list of jobs filters, sorts and shows. */
#pragma once

#include "report/digest.h"

/* Its texts are borrowed. */
struct brief {
    struct digest digest;
    int64_t origin_s; /* as in struct run */
};

/* For a run that is over. Of its figures, only the utilisation is kept. */
void brief_encode(struct buf *out, const struct brief *brief);

/* Allocates nothing: the texts point into the body. False if that is empty or damaged. */
bool brief_decode(struct wire body, int64_t run_id, struct brief *brief);
