#include "diagnose/capacity.h"

#include <math.h>

#include "base/number.h"
#include "model/snapshot.h"

/* The facts that hold at one time. */
struct present {
    VEC_MEMBERS(const struct fact *);
};

/* What they come to. Amounts are in cards, but for claimed. */
struct balance {
    struct stock *stock;
    bool is_unclear;
    bool is_lost[NODE_MAX_GPUS];
    double claimed[NODE_MAX_GPUS]; /* the sum of the shares of each GPU */
    double mean_weight;
    double unplaced;    /* held, on GPUs that are not known */
    double sound, lost; /* what is left besides */
};

static bool is_placed(const struct fact *fact, const struct stock *stock)
{
    return fact->slurm_index >= 0 && (size_t)fact->slurm_index < stock->gpu_count;
}

static void add_up(struct balance *balance, const struct present *present)
{
    const struct stock *stock = balance->stock;

    for (size_t i = 0; i < stock->gpu_count; i++) {
        balance->is_lost[i] = false;
        balance->claimed[i] = 0;
        balance->mean_weight += stock->weights[i];
    }
    balance->mean_weight /= (double)stock->gpu_count;
    vec_each (item, present) {
        const struct fact *fact = *item;

        if (fact->kind == FACT_UNCLEAR)
            balance->is_unclear = true;
        else if (fact->kind == FACT_LOST && is_placed(fact, stock))
            balance->is_lost[fact->slurm_index] = true;
        else if (fact->kind == FACT_HELD && is_placed(fact, stock))
            balance->claimed[fact->slurm_index] += fact->share;
        else if (fact->kind == FACT_HELD)
            balance->unplaced += fact->share * balance->mean_weight;
    }
    for (size_t i = 0; i < stock->gpu_count; i++)
        *(balance->is_lost[i] ? &balance->lost : &balance->sound) +=
            stock->weights[i] * fmax(1 - balance->claimed[i], 0);
}

static double weight_of(const struct fact *held, const struct balance *balance)
{
    if (is_placed(held, balance->stock))
        return balance->stock->weights[held->slurm_index] * held->share /
               fmax(balance->claimed[held->slurm_index], 1);
    return held->share * balance->mean_weight *
           fmin((balance->sound + balance->lost) / balance->unplaced, 1);
}

static void add_grant(struct grants *grants, const struct grant *grant)
{
    struct grant *last = grants->count ? vec_last(grants) : NULL;

    if (last && last->span.to_ms == grant->span.from_ms && last->weight == grant->weight &&
        last->stock == grant->stock)
        last->span.to_ms = grant->span.to_ms;
    else
        *vec_push(grants) = *grant;
}

static void share_out(const struct present *present, struct stock *stock, struct span span)
{
    const double length_ms = (double)span_length_ms(span);
    struct balance balance = { .stock = stock };
    double sound, lost;

    add_up(&balance, present);
    vec_each (fact, present) {
        if ((*fact)->kind == FACT_HELD)
            add_grant((*fact)->grants, &(struct grant){ span, weight_of(*fact, &balance), stock });
    }
    sound = fmax(balance.sound - balance.unplaced, 0);
    lost = fmax(balance.sound + balance.lost - balance.unplaced, 0) - sound;
    stock->unheld_ms[STATE_DOWN] += lost * length_ms;
    stock->unheld_ms[balance.is_unclear ? STATE_UNKNOWN
                     : stock->is_down   ? STATE_DOWN
                                        : STATE_FREE] += sound * length_ms;
}

static int compare_starts(const void *a, const void *b)
{
    return compare64(((const struct fact *)a)->span.from_ms,
                     ((const struct fact *)b)->span.from_ms);
}

void capacity_share_out(struct facts *facts)
{
    struct present present = { 0 };
    struct span span = { 0, 0 };
    size_t next = 0;

    vec_sort(facts, compare_starts);
    while (next < facts->count || present.count) {
        struct stock *stock = NULL;
        size_t kept = 0;

        span.from_ms = span.to_ms;
        for (; next < facts->count && facts->items[next].span.from_ms <= span.from_ms; next++)
            *vec_push(&present) = &facts->items[next];
        span.to_ms = next < facts->count ? facts->items[next].span.from_ms : INT64_MAX;
        vec_each (fact, &present) {
            if ((*fact)->span.to_ms <= span.from_ms)
                continue;
            span.to_ms = min64(span.to_ms, (*fact)->span.to_ms);
            stock = (*fact)->kind == FACT_STOCK ? (*fact)->stock : stock;
            present.items[kept++] = *fact;
        }
        present.count = kept;
        if (stock)
            share_out(&present, stock, span);
    }
    vec_free(&present);
}
