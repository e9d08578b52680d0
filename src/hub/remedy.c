#include "hub/remedy.h"

#include <math.h>

#include "base/text.h"
#include "diagnose/dossier.h"

/* One run's lost time, as it is shared out. */
struct sharing {
    struct remedies *remedies;
    const struct inquest *inquest;
    double rest_ms[STATE_COUNT];
};

static void credit(const struct sharing *sharing, const char *cause, double lost_ms,
                   const struct buf *evidence, const struct buf *advice)
{
    struct remedy *remedy = NULL;

    if (!(lost_ms > 0) || !advice->length)
        return;
    vec_each (known, sharing->remedies) {
        if (known->cause == cause && text_equal_but_for_numbers(known->advice, advice->data))
            remedy = known;
    }
    remedy = remedy ? remedy : vec_push(sharing->remedies);
    remedy->cause = cause;
    remedy->lost_ms += lost_ms;
    remedy->run_count++;
    if (lost_ms <= remedy->worst_ms)
        return;
    remedy->worst_ms = lost_ms;
    remedy->job = name_of_job(&sharing->inquest->run->job);
    xreplace(&remedy->evidence, buf_text(evidence));
    xreplace(&remedy->advice, advice->data);
}

/* Takes up to most_ms from two states, in their order. */
static void credit_finding(struct sharing *sharing, const struct finding *finding, double most_ms,
                           enum state first, enum state second)
{
    const double first_ms = fmin(most_ms, sharing->rest_ms[first]);
    const double second_ms = fmin(most_ms - first_ms, sharing->rest_ms[second]);

    sharing->rest_ms[first] -= first_ms;
    sharing->rest_ms[second] -= second_ms;
    credit(sharing, finding_kind_name(finding->kind), first_ms + second_ms, &finding->evidence,
           &finding->advice);
}

/* What it cost is taken to be spread evenly over its time. */
static double lost_within(const struct finding *finding, struct span span)
{
    const int64_t common_ms = span_length_ms(span_intersect(finding->span, span));

    return common_ms ? finding->lost_ms * (double)common_ms / (double)span_length_ms(finding->span)
                     : 0;
}

/* A finding says more than the state that it leads to. */
static void share_among_findings(struct sharing *sharing, struct span span)
{
    struct findings findings = { 0 };

    inquest_find(sharing->inquest, &findings);
    vec_each (finding, &findings) {
        if (finding->kind == FINDING_UNUSED_GPUS)
            credit_finding(sharing, finding, lost_within(finding, span), STATE_IDLE, STATE_LIGHT);
        else if (finding->kind == FINDING_SLOW_START && sharing->inquest->summary->began_ms)
            credit_finding(sharing, finding, lost_within(finding, span), STATE_STARTUP, STATE_IDLE);
        else if (finding->kind == FINDING_TAKING_TURNS || finding->kind == FINDING_TCP_FALLBACK)
            credit_finding(sharing, finding, INFINITY, STATE_STARVED, STATE_LIGHT);
    }
    findings_free(&findings);
}

void remedies_add(struct remedies *remedies, const struct inquest *inquest, struct span span,
                  const struct amounts *amounts)
{
    struct sharing sharing = { remedies, .inquest = inquest };
    struct dossier dossier = { 0 };

    memcpy(sharing.rest_ms, amounts->state_lost_ms, sizeof(sharing.rest_ms));
    share_among_findings(&sharing, span);
    dossier_add(&dossier, inquest->run, inquest->summary);
    for (enum state state = 0; state < STATE_COUNT; state++) {
        struct buf evidence = { 0 };
        struct buf advice = { 0 };

        if (sharing.rest_ms[state] >= SECOND_MS)
            dossier_explain(&dossier, inquest->rules, state, false, &evidence, &advice);
        credit(&sharing, state_name(state), sharing.rest_ms[state], &evidence, &advice);
        buf_free(&evidence);
        buf_free(&advice);
    }
    dossier_free(&dossier);
}

const struct remedy *remedies_best(const struct remedies *remedies)
{
    const struct remedy *best = NULL;

    vec_each (remedy, remedies)
        best = !best || remedy->lost_ms > best->lost_ms ? remedy : best;
    return best;
}

void remedies_free(struct remedies *remedies)
{
    vec_each (remedy, remedies) {
        free(remedy->evidence);
        free(remedy->advice);
    }
    vec_free(remedies);
}
