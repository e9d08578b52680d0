#include "ship/means.h"

#include "base/number.h"
#include "base/text.h"
#include "model/exposed.h"
#include "ship/facets.h"

/* As a chunk would have it. */
static bool is_known(const struct series *series, size_t window)
{
    return window < series->count && series->points[window].covered_ms >= 0.5;
}

static struct subject_name name_of(const struct store_node *node, const struct subject *subject,
                                   struct span span)
{
    struct subject_name name = { .owner = subject->owner };
    int64_t latest_ms = 0;

    text_copy(name.node, sizeof(name.node), node->name);
    for (size_t i = 0; subject->domain == DOMAIN_GPU && i < node->placements.count; i++) {
        const struct placement *placement = &node->placements.items[i];

        if (placement->gpu_id != subject->id || placement->span.from_ms >= span.to_ms ||
            placement->span.to_ms < latest_ms)
            continue;
        latest_ms = placement->span.to_ms;
        text_copy(name.uuid, sizeof(name.uuid), placement->gpu.uuid);
        name.gpu = name_of_index(placement->gpu.index, placement->gpu.slice);
    }
    return name;
}

void means_write(struct store *store, const struct store_node *node, struct span span,
                 enum means_edge edge, const struct origin *origin, struct write *write)
{
    const bool marks = !*origin->store.text;
    const bool looks_back = marks && edge != MEANS_AFRESH;
    const struct span read = { span.from_ms - looks_back * WINDOW_MS, span.to_ms };
    struct readings readings = { 0 };
    struct labels labels;

    store_read_all(store, node, read, &readings);
    vec_each (subject, &readings) {
        const struct subject_name name = name_of(node, subject, read);

        labels_start(&labels, origin, &name, subject->id);
        metric_each (metric) {
            const struct series *series = &subject->of[metric];

            for (size_t i = 0; i < series->count; i++) {
                if (!is_known(series, i))
                    continue;
                if (i || !looks_back)
                    write_sample(write, series_time_ms(series, i),
                                 facets_mean(&series->points[i], metric));
                if (marks && !is_known(series, i + 1) &&
                    (i + 1 < series->count || edge == MEANS_CLOSE))
                    write_end_of_window(write, series_time_ms(series, i));
            }
            labels.of[LABEL_NAME] = exposed_as(metric)->name;
            write_labels(write, &labels);
        }
    }
    readings_free(&readings);
}

int64_t means_next_ms(struct store *store, const struct store_node *node, int64_t from_ms,
                      bool is_first)
{
    int64_t next_ms = max64(node->newest_ms, from_ms);

    if (from_ms >= round_down(node->newest_ms, WINDOW_MS))
        return from_ms;
    if (from_ms < node->compacted_ms && !is_first)
        return from_ms;
    if (from_ms < node->compacted_ms)
        next_ms = min64(next_ms, store_first_chunk_ms(store));
    /* The window just sent has to be seen beside the empty one after it, for its markers. */
    vec_each (waiting, &node->waiting) {
        if (waiting->span.to_ms > from_ms - (is_first ? 0 : WINDOW_MS))
            next_ms = min64(next_ms, waiting->span.from_ms);
    }
    return max64(next_ms, from_ms);
}
