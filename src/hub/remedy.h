/* What to change, and how much lost GPU-time goes with each change, over several runs. */
#pragma once

#include "diagnose/inquest.h"
#include "hub/ledger.h"

/* Advice that differs only in its numbers is one change. */
struct remedy {
    const char *cause; /* a state's name or a finding's; static */
    double lost_ms;
    int64_t run_count;

    /* Of the run that lost most to it. */
    double worst_ms;
    struct name job;
    char *evidence, *advice;
};

struct remedies {
    VEC_MEMBERS(struct remedy);
};

/* Shares out what the run lost within span, as amounts has it. The words are those of its report,
 * and so about all of its life. Time for which the diagnosis has no advice is left out. */
void remedies_add(struct remedies *remedies, const struct inquest *inquest, struct span span,
                  const struct amounts *amounts);

/* NULL if there is none. */
const struct remedy *remedies_best(const struct remedies *remedies);
void remedies_free(struct remedies *remedies);
