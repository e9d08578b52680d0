#include "diagnose/capacity.h"

#include <math.h>

#include "base/number.h"
#include "model/snapshot.h"

/* The facts that hold at one time. */
struct present {
    VEC_MEMBERS(const struct fact *);
};

/* What they come to, as the claims are met. Amounts are in cards, but for left. */
struct balance {
    struct stock *stock;
    bool is_unclear;
    bool is_lost[NODE_MAX_GPUS];
    bool has_rank[CLAIM_RANK_COUNT];
    double mean_weight;
    double left[NODE_MAX_GPUS]; /* the share of each GPU that is not known to be given away */
    double unplaced;            /* given away, on GPUs that are not known */
    double room;                /* what is left of the node */
};

static bool is_placed(const struct fact *fact, const struct stock *stock)
{
    return fact->slurm_index >= 0 && (size_t)fact->slurm_index < stock->gpu_count;
}

static void add_up(struct balance *balance, const struct present *present)
{
    const struct stock *stock = balance->stock;

    for (size_t i = 0; i < stock->gpu_count; i++) {
        balance->left[i] = 1;
        balance->room += stock->weights[i];
    }
    balance->mean_weight = balance->room / (double)stock->gpu_count;
    vec_each (item, present) {
        const struct fact *fact = *item;

        if (fact->kind == FACT_UNCLEAR)
            balance->is_unclear = true;
        else if (fact->kind == FACT_LOST && is_placed(fact, stock))
            balance->is_lost[fact->slurm_index] = true;
        else if (fact->kind == FACT_HELD)
            balance->has_rank[fact->rank] = true;
    }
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

/* Takes what there is of an amount, and returns which part of it that was. */
static double take(double *from, double amount)
{
    const double taken = fmin(amount, *from);

    *from -= taken;
    return amount > 0 ? taken / amount : 0;
}

static void meet_claims(struct balance *balance, const struct present *present,
                        enum claim_rank rank, struct span span)
{
    const struct stock *stock = balance->stock;
    double claimed[NODE_MAX_GPUS] = { 0 }; /* the sum of the shares of each GPU */
    double placed = 0;
    double unplaced = 0;
    double placed_part, unplaced_part;

    vec_each (item, present) {
        const struct fact *held = *item;

        if (held->kind == FACT_HELD && held->rank == rank && is_placed(held, stock))
            claimed[held->slurm_index] += held->share;
        else if (held->kind == FACT_HELD && held->rank == rank)
            unplaced += held->share * balance->mean_weight;
    }
    for (size_t i = 0; i < stock->gpu_count; i++)
        placed += stock->weights[i] * fmin(claimed[i], balance->left[i]);
    placed_part = take(&balance->room, placed);
    unplaced_part = take(&balance->room, unplaced);
    vec_each (item, present) {
        const struct fact *held = *item;
        const int64_t at = held->slurm_index;
        double weight = balance->mean_weight * unplaced_part;

        if (held->kind != FACT_HELD || held->rank != rank)
            continue;
        if (is_placed(held, stock))
            weight = stock->weights[at] * placed_part * fmin(balance->left[at] / claimed[at], 1);
        add_grant(held->grants, &(struct grant){ span, weight * held->share, stock });
    }
    for (size_t i = 0; i < stock->gpu_count; i++)
        balance->left[i] -= placed_part * fmin(claimed[i], balance->left[i]);
    balance->unplaced += unplaced * unplaced_part;
}

static void add_unheld(struct stock *stock, enum state state, struct span span, double cards)
{
    stock->unheld_ms[state] += cards * (double)span_length_ms(span);
    strip_add(stock->strip, (int)state, span, cards);
}

static void share_out(const struct present *present, struct stock *stock, struct span span)
{
    struct balance balance = { .stock = stock };
    double sound = 0;
    double lost = 0;

    add_up(&balance, present);
    for (enum claim_rank rank = 0; rank < CLAIM_RANK_COUNT; rank++) {
        if (balance.has_rank[rank])
            meet_claims(&balance, present, rank, span);
    }
    for (size_t i = 0; i < stock->gpu_count; i++)
        *(balance.is_lost[i] ? &lost : &sound) += stock->weights[i] * balance.left[i];
    lost = fmax(lost - fmax(balance.unplaced - sound, 0), 0);
    sound = fmax(sound - balance.unplaced, 0);
    add_unheld(stock, STATE_DOWN, span, lost);
    add_unheld(stock,
               balance.is_unclear ? STATE_UNKNOWN
               : stock->is_down   ? STATE_DOWN
                                  : STATE_FREE,
               span, sound);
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
