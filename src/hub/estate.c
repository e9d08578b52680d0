#include "hub/estate.h"

#include "base/number.h"
#include "base/text.h"

struct wait {
    struct span span;
    int64_t before_ms; /* the length of all earlier ones */
};

/* In order, and apart. */
struct waits {
    VEC_MEMBERS(struct wait);
};

struct loading {
    struct estate *estate;
    struct span span;
    struct strings partition_lists; /* the keys of the estate's waits */
    struct facts unheard;
    int64_t heard_ms;
};

static int compare_waits(const void *a, const void *b)
{
    return compare64(((const struct wait *)a)->span.from_ms,
                     ((const struct wait *)b)->span.from_ms);
}

static void merge_waits(struct waits *waits)
{
    size_t kept = 0;

    vec_sort(waits, compare_waits);
    vec_each (wait, waits) {
        struct wait *last = kept ? &waits->items[kept - 1] : NULL;

        if (last && wait->span.from_ms <= last->span.to_ms) {
            last->span.to_ms = max64(last->span.to_ms, wait->span.to_ms);
            continue;
        }
        wait->before_ms = last ? last->before_ms + span_length_ms(last->span) : 0;
        waits->items[kept++] = *wait;
    }
    waits->count = kept;
}

static int64_t waited_before_ms(const struct waits *waits, int64_t time_ms)
{
    size_t low = 0;
    const struct wait *wait;

    for (size_t high = waits->count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (waits->items[middle].span.from_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    wait = &waits->items[low - 1];
    return wait->before_ms + min64(time_ms, wait->span.to_ms) - wait->span.from_ms;
}

int64_t estate_wanted_ms(const struct plot *plot, struct span span)
{
    return waited_before_ms(plot->waits, span.to_ms) - waited_before_ms(plot->waits, span.from_ms);
}

/* The device that had Slurm's index for most of a span, or else nearest to it in time. */
static const struct gpu *device_at(const struct store_node *node, int64_t slurm_index,
                                   struct span span)
{
    const struct gpu *best = NULL;
    int64_t best_ms = INT64_MIN;

    for (size_t i = 0; node && i < node->placements.count; i++) {
        const struct placement *placement = &node->placements.items[i];
        const struct span common = span_intersect(placement->span, span);

        if (placement->gpu.slurm_index == slurm_index && common.to_ms - common.from_ms > best_ms) {
            best = &placement->gpu;
            best_ms = common.to_ms - common.from_ms;
        }
    }
    return best;
}

static void make_plot(struct plot *plot, const struct era *era, const struct hub *hub,
                      struct span span)
{
    const struct store_node *node = store_node(hub->store, era->node);

    plot->era = era;
    plot->gpu_type = era->gpu_type;
    plot->stock.is_down = era->is_down;
    plot->stock.gpu_count = min64(era->gpu_count, NODE_MAX_GPUS);
    plot->stock.weights = xcalloc(plot->stock.gpu_count, sizeof(double));
    for (size_t i = 0; i < plot->stock.gpu_count; i++) {
        const struct gpu *gpu = device_at(node, (int64_t)i, span);

        plot->stock.weights[i] = gpu && gpu->fraction > 0 ? gpu->fraction : 1;
        if (gpu && !*plot->gpu_type)
            plot->gpu_type = gpu->model;
    }
    plot->price = prices_gpu_hour(&hub->settings->prices, plot->gpu_type);
}

static void add_plot(struct loading *loading, struct plot *plot)
{
    struct estate *estate = loading->estate;
    const struct era *era = plot->era;

    if (!map_get(&estate->waits, era->partitions)) {
        map_put(&estate->waits, era->partitions, xcalloc(1, sizeof(struct waits)));
        strings_add(&loading->partition_lists, era->partitions);
    }
    plot->waits = map_get(&estate->waits, era->partitions);
    if (!map_get(&estate->facts, era->node)) {
        struct facts *facts = xcalloc(1, sizeof(*facts));

        vec_each (unheard, &loading->unheard)
            *vec_push(facts) = *unheard;
        map_put(&estate->facts, era->node, facts);
    }
    estate_claim(estate, era->node,
                 &(struct fact){ FACT_STOCK, span_intersect(era->span, loading->span),
                                 .stock = &plot->stock });
}

static void note_unheard(struct loading *loading, int64_t until_ms)
{
    const struct span gap = { loading->heard_ms, until_ms };

    if (span_length_ms(gap))
        *vec_push(&loading->unheard) = (struct fact){ FACT_UNCLEAR, .span = gap };
    loading->estate->unheard_ms += span_length_ms(gap);
}

static void take_spell(void *context, struct topic topic, struct span spell)
{
    struct loading *loading = context;

    if (topic.kind == SPELL_HEARD) {
        note_unheard(loading, spell.from_ms);
        loading->heard_ms = spell.to_ms;
    } else if (topic.kind == SPELL_WAITING) {
        vec_each (list, &loading->partition_lists) {
            struct waits *waits = map_get(&loading->estate->waits, *list);

            if (text_list_has(*list, topic.name))
                vec_push(waits)->span = spell;
        }
    } else {
        estate_claim(loading->estate, topic.name,
                     &(struct fact){ topic.kind == SPELL_LOST ? FACT_LOST : FACT_UNCLEAR, spell,
                                     .slurm_index = topic.slurm_index });
    }
}

void estate_load(struct estate *estate, struct hub *hub, struct span span)
{
    struct loading loading = { estate, span, .heard_ms = span.from_ms };

    *estate = (struct estate){ 0 };
    store_visit_spells(hub->store, SPELL_HEARD, span, take_spell, &loading);
    note_unheard(&loading, span.to_ms);
    store_find_eras(hub->store, span, &estate->eras);
    estate->plots = xcalloc(estate->eras.count, sizeof(*estate->plots));
    for (size_t i = 0; i < estate->eras.count; i++) {
        const struct era *era = &estate->eras.items[i];

        make_plot(&estate->plots[i], era, hub, span_intersect(era->span, span));
        add_plot(&loading, &estate->plots[i]);
    }
    store_visit_spells(hub->store, SPELL_WAITING, span, take_spell, &loading);
    store_visit_spells(hub->store, SPELL_UNCLEAR, span, take_spell, &loading);
    store_visit_spells(hub->store, SPELL_LOST, span, take_spell, &loading);
    vec_each (list, &loading.partition_lists)
        merge_waits(map_get(&estate->waits, *list));
    strings_free(&loading.partition_lists);
    vec_free(&loading.unheard);
}

void estate_claim(struct estate *estate, const char *node, const struct fact *held)
{
    struct facts *facts = map_get(&estate->facts, node);

    if (facts && span_length_ms(held->span))
        *vec_push(facts) = *held;
}

void estate_share_out(struct estate *estate)
{
    vec_each (era, &estate->eras) {
        struct facts *facts = map_get(&estate->facts, era->node);

        capacity_share_out(facts);
        vec_free(facts);
    }
}

static void free_facts(void *facts)
{
    vec_free((struct facts *)facts);
    free(facts);
}

static void free_waits(void *waits)
{
    vec_free((struct waits *)waits);
    free(waits);
}

void estate_free(struct estate *estate)
{
    for (size_t i = 0; i < estate->eras.count; i++)
        free(estate->plots[i].stock.weights);
    free(estate->plots);
    eras_free(&estate->eras);
    map_free(&estate->facts, free_facts);
    map_free(&estate->waits, free_waits);
}
