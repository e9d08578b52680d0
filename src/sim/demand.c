/* Time is cut into episodes, each with its own demand. Patterns and episodes are dealt from
 * shuffled decks, so that even a short history has all of them. */
#include "sim/demand.h"

#include "base/number.h"
#include "base/text.h"
#include "sim/scheduler.h"

enum episode {
    EPISODE_BUSY,     /* well used, and nobody waits for long */
    EPISODE_QUOTA,    /* the same, with jobs that are held */
    EPISODE_BACKLOG,  /* somebody is always waiting */
    EPISODE_SPARE,    /* little use */
    EPISODE_IDLE,     /* none */
    EPISODE_STRANDED, /* one job has taken a node's cores or memory */
    EPISODE_SHOWCASE, /* a long job of each pattern that is shown, and a backlog */
    EPISODE_FAULTS,   /* half used, while some nodes go wrong */
};

static const struct {
    enum episode episode;
    int hours;
} day[] = { { EPISODE_SHOWCASE, 4 }, { EPISODE_BUSY, 6 }, { EPISODE_BACKLOG, 3 },
            { EPISODE_QUOTA, 2 },    { EPISODE_BUSY, 4 }, { EPISODE_SPARE, 3 },
            { EPISODE_IDLE, 2 } };

/* How far into such a day the present is. */
#define PRESENT_AT_S (2 * HOUR_S)
#define DAY_S (24 * HOUR_S)

/* An episode of another scenario that holds at present ends this much later. */
#define ENDS_IN_S (30 * MINUTE_S)
#define FAULTS_LENGTH_S (105 * MINUTE_S)

/* Each is given to one node in eight. */
static const char *const node_faults[] = { "bad_node", "crash_loop", "leaves_process", "lost_gpu" };

struct deck {
    VEC_MEMBERS(int);
};

/* The users of one partition. */
struct crowd {
    struct deck deck;
    struct script next; /* drawn, and not submitted yet, if it has a pattern */
    struct order order;
};

struct demand {
    struct cluster *cluster;
    enum scenario scenario;
    int64_t present_s, day_start_s;
    int64_t last_start_s; /* of the episode of the queue that holds at present */
    int64_t faults_to_come, queued;
    struct deck episodes;
    int64_t episode_end_s;
    double use;     /* the share of the GPUs that is wanted */
    double waiting; /* jobs in line for each node; 0 if people submit only what fits */
    struct crowd crowds[CARD_TYPE_COUNT];
    bool *has_run; /* for each pattern */
};

int scenario_named(const char *name)
{
    static const char *const names[] = { "mixed", "jobs", "queue", "nodes" };

    for (int i = 0; i < (int)COUNT_OF(names); i++) {
        if (text_equal(names[i], name))
            return i;
    }
    return -1;
}

struct demand *demand_create(struct cluster *cluster, enum scenario scenario, int64_t present_s,
                             int64_t queued)
{
    struct demand *demand = xcalloc(1, sizeof(*demand));

    demand->cluster = cluster;
    demand->scenario = scenario;
    demand->queued = queued;
    demand->has_run = xcalloc(pattern_count, sizeof(*demand->has_run));
    demand->present_s = present_s;
    demand->last_start_s = present_s - MINUTE_S * dice_int(&cluster->dice, 100, 150);
    demand->day_start_s = present_s - PRESENT_AT_S - round_up(present_s - cluster->now_s, DAY_S);
    return demand;
}

void demand_destroy(struct demand *demand)
{
    if (!demand)
        return;
    for (int i = 0; i < CARD_TYPE_COUNT; i++)
        vec_free(&demand->crowds[i].deck);
    vec_free(&demand->episodes);
    free(demand->has_run);
    free(demand);
}

static bool is_quiet(const struct demand *demand)
{
    return demand->use < 0.5;
}

static bool is_plain(const struct demand *demand)
{
    return demand->scenario >= SCENARIO_QUEUE || is_quiet(demand);
}

static struct order order_for(struct demand *demand, const struct pool *pool)
{
    struct cluster *cluster = demand->cluster;
    const bool is_short = demand->scenario == SCENARIO_JOBS || demand->scenario == SCENARIO_NODES;
    const int64_t longest_s = (is_short ? 40 : 150) * MINUTE_S;
    const bool is_small = is_plain(demand);

    return (struct order){ pool->type, pool->machine_count, cluster->node_gpus,
                           is_small ? 1 : cluster->node_gpus,
                           dice_int(&cluster->dice, 22 * MINUTE_S, longest_s) };
}

static int copies_in_deck(const struct demand *demand, const struct pattern *pattern)
{
    return demand->scenario == SCENARIO_JOBS ? pattern->weight > 0 : pattern->weight;
}

/* Jobs that were dealt may never start. So that a day still has every pattern, those that have not
 * run come first, whenever nobody is waiting. NULL if there is none. */
static const struct pattern *find_overdue(const struct demand *demand, const struct order *order)
{
    for (int i = 0; demand->scenario == SCENARIO_MIXED && demand->waiting <= 0 && i < pattern_count;
         i++) {
        if (!demand->has_run[i] && patterns[i].weight && pattern_suits(&patterns[i], order))
            return &patterns[i];
    }
    return NULL;
}

static const struct pattern *deal(struct demand *demand, struct crowd *crowd)
{
    const struct pattern *overdue = find_overdue(demand, &crowd->order);
    struct deck *deck = &crowd->deck;

    if (is_plain(demand))
        return pattern_named("steady");
    if (overdue)
        return overdue;
    if (!deck->count) {
        for (int i = 0; i < pattern_count; i++) {
            const bool suits = pattern_suits(&patterns[i], &crowd->order);

            for (int left = suits ? copies_in_deck(demand, &patterns[i]) : 0; left > 0; left--)
                *vec_push(deck) = i;
        }
        dice_shuffle(&demand->cluster->dice, deck->items, deck->count);
    }
    return &patterns[deck->items[--deck->count]];
}

static void draw_next(struct demand *demand, const struct pool *pool, struct crowd *crowd)
{
    crowd->order = order_for(demand, pool);
    crowd->next = script_draw(deal(demand, crowd), &crowd->order, &demand->cluster->dice);
}

/* Starts the smallest job of the pattern, wherever it fits, and makes its effects last. False if
 * it fits nowhere. */
static bool show(struct demand *demand, const struct pattern *pattern)
{
    struct cluster *cluster = demand->cluster;
    const int64_t left_s = demand->episode_end_s - cluster->now_s;

    for (struct pool *pool = cluster->pools; pool < cluster->pools + cluster->pool_count; pool++) {
        const struct order order = { pool->type, pool->machine_count, cluster->node_gpus, 1,
                                     max64(left_s - STEP_S, 22 * MINUTE_S) };
        struct script script;
        struct task *task;

        if (!pattern_suits(pattern, &order))
            continue;
        script = script_draw(pattern, &order, &cluster->dice);
        if (script_has(&script, TRAIT_STRAY | TRAIT_LOSES_GPU))
            script.spell_s = max64(left_s - script.length_s, script.spell_s);
        if (!scheduler_has_room(cluster, pool, &script))
            continue;
        task = scheduler_submit(cluster, pool, &script, &order, NULL);
        demand->has_run[pattern - patterns] = true;
        if (script_has(&script, TRAIT_FAILS))
            task->to_come = max64(
                left_s / (script_has(&script, TRAIT_SAME_OWNER) ? script.length_s : 5 * MINUTE_S),
                task->to_come);
        return true;
    }
    return false;
}

/* Those that need whole nodes go first. */
static void show_all(struct demand *demand)
{
    const unsigned large = TRAIT_MULTI_NODE | TRAIT_WHOLE_NODE | TRAIT_STRANDS;

    for (int round = 0; round < 2; round++) {
        for (const struct pattern *pattern = patterns; pattern < patterns + pattern_count;
             pattern++) {
            if (pattern->traits & TRAIT_SHOWN && round == (pattern->traits & large ? 0 : 1))
                show(demand, pattern);
        }
    }
}

static void submit_held(struct demand *demand)
{
    static const char *const reasons[] = {
        "QOSMaxGRESPerUser",      "AssocGrpGRES", "QOSGrpGRES",
        "QOSMaxJobsPerUserLimit", "Dependency",   "JobHeldUser"
    };
    struct cluster *cluster = demand->cluster;
    const struct order order = order_for(demand, cluster->pools);

    for (int64_t left = dice_int(&cluster->dice, 2, 8); left > 0; left--) {
        const struct script script = script_draw(pattern_named("steady"), &order, &cluster->dice);
        const char *reason = reasons[dice_int(&cluster->dice, 0, COUNT_OF(reasons) - 1)];

        scheduler_submit(cluster, cluster->pools, &script, &order, reason)->give_up_s =
            demand->episode_end_s;
    }
}

static enum episode next_of_day(struct demand *demand)
{
    const int64_t now_s = demand->cluster->now_s;
    size_t at = 0;

    demand->episode_end_s = now_s - (now_s - demand->day_start_s) % DAY_S + day[0].hours * HOUR_S;
    while (demand->episode_end_s <= now_s)
        demand->episode_end_s += day[++at].hours * HOUR_S;
    return day[at].episode;
}

/* The one that holds at present goes by the seed, so that six seeds in a row give all six. */
static enum episode next_of_queue(struct demand *demand)
{
    struct cluster *cluster = demand->cluster;
    struct deck *deck = &demand->episodes;

    if (cluster->now_s >= demand->last_start_s && cluster->now_s <= demand->present_s) {
        demand->episode_end_s = demand->present_s + ENDS_IN_S;
        return cluster->seed % EPISODE_SHOWCASE;
    }
    if (!deck->count) {
        for (int episode = 0; episode < EPISODE_SHOWCASE; episode++)
            *vec_push(deck) = episode;
        dice_shuffle(&cluster->dice, deck->items, deck->count);
    }
    demand->episode_end_s = cluster->now_s + MINUTE_S * dice_int(&cluster->dice, 100, 150);
    if (cluster->now_s < demand->last_start_s)
        demand->episode_end_s = min64(demand->episode_end_s, demand->last_start_s);
    return deck->items[--deck->count];
}

static enum episode next_of_nodes(struct demand *demand)
{
    const struct cluster *cluster = demand->cluster;
    const int64_t start_s = demand->present_s + ENDS_IN_S - FAULTS_LENGTH_S;

    if (cluster->now_s < start_s) {
        demand->episode_end_s = start_s;
        return EPISODE_BUSY;
    }
    demand->episode_end_s = start_s + round_up(cluster->now_s + 1 - start_s, FAULTS_LENGTH_S);
    demand->faults_to_come = max64(cluster->machine_count / 8, 1) * (int64_t)COUNT_OF(node_faults);
    return EPISODE_FAULTS;
}

static void begin_episode(struct demand *demand)
{
    struct dice *dice = &demand->cluster->dice;
    const enum episode episode = demand->scenario == SCENARIO_MIXED   ? next_of_day(demand)
                                 : demand->scenario == SCENARIO_QUEUE ? next_of_queue(demand)
                                                                      : next_of_nodes(demand);
    const bool has_line = episode == EPISODE_BACKLOG || episode == EPISODE_SHOWCASE ||
                          (episode == EPISODE_STRANDED && dice_chance(dice, 0.5));

    demand->waiting = has_line ? dice_real(dice, 0.2, 1.5) : 0;
    demand->use = episode == EPISODE_IDLE     ? 0
                  : episode == EPISODE_SPARE  ? dice_real(dice, 0.05, 0.15)
                  : episode == EPISODE_FAULTS ? dice_real(dice, 0.5, 0.7)
                                              : dice_real(dice, 0.75, 1);
    if (episode >= EPISODE_SPARE)
        scheduler_clear(demand->cluster);
    if (episode == EPISODE_STRANDED)
        show(demand, pattern_named("takes_node"));
    if (episode == EPISODE_SHOWCASE)
        show_all(demand);
    if (episode == EPISODE_QUOTA || episode == EPISODE_SHOWCASE)
        submit_held(demand);
}

static void serve_crowd(struct demand *demand, struct pool *pool, struct crowd *crowd)
{
    struct cluster *cluster = demand->cluster;
    const double wanted_gpus = demand->use * (double)(pool->machine_count * cluster->node_gpus);
    const double wanted_line = demand->waiting * (double)pool->machine_count;

    while (demand->waiting > 0 ? (double)pool->waiting < wanted_line
                               : !pool->waiting && (double)pool->gpus_in_use < wanted_gpus) {
        if (!crowd->next.pattern || is_quiet(demand))
            draw_next(demand, pool, crowd);
        if (demand->waiting <= 0 && !scheduler_has_room(cluster, pool, &crowd->next))
            return;
        scheduler_submit(cluster, pool, &crowd->next, &crowd->order, NULL)->give_up_s =
            demand->episode_end_s;
        demand->has_run[crowd->next.pattern - patterns] |= demand->waiting <= 0;
        crowd->next.pattern = NULL;
    }
}

/* Now and then somebody asks for a whole node, and does not wait for long. */
static void try_luck(struct demand *demand)
{
    struct cluster *cluster = demand->cluster;
    const struct order order = order_for(demand, cluster->pools);
    struct script script = script_draw(pattern_named("steady"), &order, &cluster->dice);
    const int64_t patience_s = dice_int(&cluster->dice, 30, 3 * MINUTE_S);

    script.gpus = cluster->node_gpus;
    if (!scheduler_has_room(cluster, cluster->pools, &script))
        scheduler_submit(cluster, cluster->pools, &script, &order, NULL)->give_up_s =
            cluster->now_s + patience_s;
}

void demand_step(struct demand *demand)
{
    struct cluster *cluster = demand->cluster;

    if (demand->scenario == SCENARIO_JOBS) {
        demand->use = 1;
        demand->episode_end_s = INT64_MAX;
    } else if (cluster->now_s >= demand->episode_end_s) {
        begin_episode(demand);
    }
    if (demand->queued)
        demand->waiting = (double)demand->queued / (double)cluster->machine_count;
    while (demand->faults_to_come &&
           show(demand, pattern_named(node_faults[demand->faults_to_come % COUNT_OF(node_faults)])))
        demand->faults_to_come--;
    for (int64_t i = 0; i < cluster->pool_count; i++)
        serve_crowd(demand, &cluster->pools[i], &demand->crowds[i]);
    if (!is_quiet(demand) && dice_int(&cluster->dice, 1, HOUR_S / STEP_S) == 1)
        try_luck(demand);
}
