#include "diagnose/inquest.h"

#include "base/number.h"

size_t inquest_gpu_count(const struct inquest *inquest)
{
    return min64((int64_t)inquest->run->allocations.count, (int64_t)inquest->summary->gpus.count);
}

void inquest_add_gpu(const struct inquest *inquest, struct finding *finding, size_t gpu)
{
    const struct allocation *allocation = &inquest->run->allocations.items[gpu];

    finding_add_gpu(finding, allocation->node, allocation->index, allocation->slice);
}

struct finding *inquest_gather(const struct inquest *inquest, struct findings *findings,
                               enum finding_kind kind, enum clue_kind clue,
                               bool (*counts)(const struct usage *usage, const struct clue *clue),
                               struct clue *all)
{
    struct finding *finding = NULL;

    *all = (struct clue){ 0 };
    for (size_t i = 0; i < inquest_gpu_count(inquest); i++) {
        const struct usage *usage = &inquest->summary->gpus.items[i];

        if (!usage_clue(usage, clue)->length_ms ||
            (counts && !counts(usage, usage_clue(usage, clue))))
            continue;
        clue_merge(all, usage_clue(usage, clue));
        finding = finding ? finding : findings_add(findings, kind, all->span);
        finding->span = all->span;
        inquest_add_gpu(inquest, finding, i);
    }
    return finding;
}

struct label inquest_length_label(const struct finding *finding, const struct clue *all)
{
    return clock_duration_label(all->length_ms / (int64_t)finding->gpus.count / SECOND_MS);
}

void inquest_find(const struct inquest *inquest, struct findings *findings)
{
    const size_t first = findings->count;

    inquest_find_in_hardware(inquest, findings);
    inquest_find_in_work(inquest, findings);
    inquest_find_in_request(inquest, findings);
    for (size_t i = first; i < findings->count; i++) {
        strings_sort(&findings->items[i].gpus);
        strings_sort(&findings->items[i].nodes);
        if (inquest->run->job.job_id)
            findings->items[i].job = name_of_job(&inquest->run->job);
    }
}
