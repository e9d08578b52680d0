#include "outlook/cluster.h"

#include "base/number.h"
#include "base/text.h"
#include "outlook/cluster_notes.h"

enum part {
    PART_CPU,
    PART_LARGEMEM,
    PART_GPU,
    PART_ALL
};

#define LARGE_BYTES_PER_CORE (INT64_C(12) << 30)
#define NOT_GIVEN (-1)

struct survey {
    struct offer offer;
    int part, unit;
    struct kinds kinds;
    struct shown shown;
    struct {
        VEC_MEMBERS(int64_t);
    } limits; /* where each band ends, in order */
};

/* Of GPUs' memory. 0 while none is known. */
struct sizes {
    int64_t least_bytes, most_bytes;
};

/* The GPUs of one type. */
struct pool {
    int64_t amounts[USE_COUNT];
    struct sizes sizes;
};

static enum part part_of(const struct node *node)
{
    if (node->gpu_count)
        return PART_GPU;
    return node->memory_bytes / max64(node->cpu_count, 1) > LARGE_BYTES_PER_CORE ? PART_LARGEMEM
                                                                                 : PART_CPU;
}

static void note_size(struct sizes *sizes, int64_t bytes)
{
    if (bytes <= 0)
        return;
    sizes->least_bytes = sizes->least_bytes ? min64(sizes->least_bytes, bytes) : bytes;
    sizes->most_bytes = max64(sizes->most_bytes, bytes);
}

static void put_sizes(json_t *item, struct sizes sizes)
{
    json_put_int_if(item, "gpu_memory", sizes.least_bytes, sizes.least_bytes);
    json_put_int_if(item, "gpu_memory_max", sizes.most_bytes, sizes.most_bytes);
}

static void put_amounts(json_t *item, const int64_t *amounts)
{
    int64_t total = 0;

    for (enum use use = 0; use < USE_COUNT; use++) {
        json_put_int(item, vacancy_use_name(use), amounts[use]);
        total += amounts[use];
    }
    json_put_int(item, "total", total);
}

static void add_to_pools(const struct offer *offer, const struct lot *lot, struct map *pools,
                         struct strings *names)
{
    const struct sights *sights = lot->vacancy.sights;
    struct strings types = { 0 };
    enum use uses[NODE_MAX_GPUS];

    kinds_of_gpus(lot->vacancy.node, &types);
    vacancy_of_gpus(&lot->vacancy, offer_terms(offer, lot, 0), uses);
    for (size_t i = 0; i < types.count; i++) {
        struct pool *pool = map_get(pools, types.items[i]);

        if (!pool) {
            pool = xcalloc(1, sizeof(*pool));
            map_put(pools, types.items[i], pool);
            strings_add(names, types.items[i]);
        }
        pool->amounts[uses[i]]++;

        /* Among mixed types, which is which is sure only for a GPU that is in use. */
        for (size_t at = 0; sights && at < sights->count; at++) {
            if (!*lot->vacancy.node->gpu_types ||
                (sights->items[at].slurm_index == (int64_t)i &&
                 node_gpu_is_allocated(lot->vacancy.node, (int64_t)i)))
                note_size(&pool->sizes, sights->items[at].memory_bytes);
        }
    }
    strings_free(&types);
}

static void put_free(const struct offer *offer, json_t *answer)
{
    json_t *items = json_put_array(answer, "free");
    struct map pools = { 0 };
    struct strings names = { 0 };

    vec_each (lot, &offer->lots)
        add_to_pools(offer, lot, &pools, &names);
    strings_sort(&names);
    vec_each (name, &names) {
        const struct pool *pool = map_get(&pools, *name);
        json_t *item = json_append_object(items);

        json_put_text(item, "type", *name);
        put_sizes(item, pool->sizes);
        put_amounts(item, pool->amounts);
    }
    strings_free(&names);
    map_free(&pools, free);
}

/* GPUs that jobs hold and the agents have no word on are unknown. */
static void count_states(const struct lot *lot, int64_t *counts)
{
    const struct sights *sights = lot->vacancy.sights;
    int64_t amounts[USE_COUNT] = { 0 };

    vacancy_add(&lot->vacancy, (struct terms){ 0 }, UNIT_GPUS, amounts);
    for (size_t i = 0; sights && i < sights->count && amounts[USE_RUNNING]; i++) {
        if (sights->items[i].is_held && !sights->items[i].is_lost) {
            counts[sights->items[i].state]++;
            amounts[USE_RUNNING]--;
        }
    }
    counts[STATE_UNKNOWN] += amounts[USE_RUNNING];
}

static json_t *states_in_use(const struct offer *offer)
{
    static const enum state order[] = {
        STATE_WORKING, STATE_LIGHT,   STATE_STARVED,   STATE_IDLE,
        STATE_HUNG,    STATE_STARTUP, STATE_SUSPENDED, STATE_UNKNOWN
    };
    int64_t counts[STATE_COUNT] = { 0 };
    json_t *states = json_object();

    vec_each (lot, &offer->lots)
        count_states(lot, counts);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (counts[order[i]])
            json_put_int(states, state_name(order[i]), counts[order[i]]);
    }
    return states;
}

static int compare_limits(const void *a, const void *b)
{
    return compare64(*(const int64_t *)a, *(const int64_t *)b);
}

static void show_node(struct survey *survey, const struct node *node)
{
    struct strings names = { 0 };

    kinds_add(&survey->kinds, node);
    map_put(&survey->shown.nodes, node->name, (void *)node);
    strings_split(&names, node->partitions, ",");
    vec_each (name, &names) {
        struct partition *partition = map_get(&survey->offer.partitions, *name);

        if (!partition || map_get(&survey->shown.partitions, *name))
            continue;
        map_put(&survey->shown.partitions, *name, partition);
        *vec_push(&survey->limits) = offer_limit_of(partition);
    }
    strings_free(&names);
}

/* Left to choose, it is GPUs wherever there are any. */
static void choose_nodes(struct survey *survey)
{
    bool has_gpus = survey->unit == UNIT_GPUS;
    size_t kept = 0;

    vec_each (lot, &survey->offer.lots)
        has_gpus = has_gpus || lot->vacancy.node->gpu_count;
    if (survey->part == NOT_GIVEN)
        survey->part = has_gpus ? PART_GPU : PART_ALL;
    if (survey->unit == NOT_GIVEN)
        survey->unit = survey->part == PART_GPU ? UNIT_GPUS : UNIT_NODES;
    vec_each (lot, &survey->offer.lots) {
        const struct node *node = lot->vacancy.node;

        if ((survey->part == PART_ALL || survey->part == (int)part_of(node)) &&
            (survey->unit != UNIT_GPUS || node->gpu_count))
            show_node(survey, node);
    }
    kinds_sort(&survey->kinds);
    vec_sort(&survey->limits, compare_limits);
    vec_each (limit_s, &survey->limits) {
        if (!kept || *limit_s != survey->limits.items[kept - 1])
            survey->limits.items[kept++] = *limit_s;
    }
    survey->limits.count = kept;
}

static void add_type(const struct survey *survey, const struct kind *kind, json_t *types,
                     int64_t (*sums)[USE_COUNT])
{
    const struct node *first = kind->nodes.items[0];
    int64_t(*cells)[USE_COUNT] = xcalloc(survey->limits.count, sizeof(*cells));
    json_t *item = json_append_object(types);
    struct sizes sizes = { 0 };
    json_t *bands;

    vec_each (node, &kind->nodes) {
        const struct lot *lot = map_get(&survey->offer.by_node, (*node)->name);

        for (size_t i = 0; i < survey->limits.count && survey->limits.items[i] <= lot->limit_s; i++)
            vacancy_add(&lot->vacancy, offer_terms(&survey->offer, lot, survey->limits.items[i]),
                        survey->unit, cells[i]);
        for (size_t i = 0; lot->vacancy.sights && i < lot->vacancy.sights->count; i++)
            note_size(&sizes, lot->vacancy.sights->items[i].memory_bytes);
    }
    json_put_text(item, "name", kind->name);
    json_put_int(item, "node_count", (int64_t)kind->nodes.count);
    json_put_int(item, "cpu_count", first->cpu_count);
    json_put_int(item, "memory", first->memory_bytes);
    json_put_int(item, "gpu_count", first->gpu_count);
    json_put_text(item, "gpu_type", first->gpu_type);
    put_sizes(item, sizes);
    bands = json_put_array(item, "bands");
    for (size_t i = 0; i < survey->limits.count; i++) {
        put_amounts(json_append_object(bands), cells[i]);
        for (enum use use = 0; use < USE_COUNT; use++)
            sums[i][use] += cells[i][use];
    }
    free(cells);
}

static void put_table(const struct survey *survey, json_t *answer)
{
    int64_t(*sums)[USE_COUNT] = xcalloc(survey->limits.count + 1, sizeof(*sums));
    json_t *bands = json_put_array(answer, "bands");
    json_t *types = json_put_array(answer, "types");

    vec_each (kind, &survey->kinds)
        add_type(survey, *kind, types, sums);
    for (size_t i = 0; i < survey->limits.count; i++) {
        const int64_t limit_s = survey->limits.items[i];
        json_t *band = json_append_object(bands);
        json_t *names;

        json_put_int(band, "from", i ? survey->limits.items[i - 1] : 0);
        json_put_int_if(band, "time_limit", limit_s != OFFER_UNLIMITED, limit_s);
        names = json_put_array(band, "partitions");
        vec_each (partition, survey->offer.scene->partitions) {
            if (map_get(&survey->shown.partitions, partition->name) &&
                offer_limit_of(partition) == limit_s)
                json_array_append_new(names, json_text(partition->name));
        }
        put_amounts(band, sums[i]);
    }
    free(sums);
}

static void put_choice(json_t *answer, const char *key, const char *choices, int choice)
{
    struct strings words = { 0 };

    strings_split(&words, choices, ",");
    json_put_text(answer, key, words.items[choice]);
    strings_free(&words);
}

static bool check_partitions(const struct scene *scene, struct question *question, const char *list)
{
    struct strings names = { 0 };
    bool is_known = true;

    strings_split(&names, list, ", ");
    if (!names.count)
        strings_add(&names, list);
    for (size_t i = 0; i < names.count && is_known; i++) {
        is_known = false;
        vec_each (partition, scene->partitions)
            is_known = is_known || text_equal(partition->name, names.items[i]);
        if (!is_known)
            question_refuse(question, REFUSAL_NOT_FOUND, "there is no partition '%.80s'",
                            names.items[i]);
    }
    strings_free(&names);
    return is_known;
}

static json_t *answer_cluster(const struct scene *scene, struct question *question)
{
    const char *names = json_string_value(json_object_get(question->parameters, "partition"));
    struct survey survey = { .part = NOT_GIVEN, .unit = NOT_GIVEN };
    int jobs = JOBS_ALL;
    json_t *answer;

    if (!question_choice(question, "part", CLUSTER_PART_NAMES, &survey.part) ||
        !question_choice(question, "jobs", OFFER_JOBS, &jobs) ||
        !question_choice(question, "unit", VACANCY_UNITS, &survey.unit))
        return NULL;
    if (survey.unit == UNIT_GPUS && (survey.part == PART_CPU || survey.part == PART_LARGEMEM))
        return question_refuse(question, REFUSAL_BAD_REQUEST,
                               "unit: only the parts gpu and all have GPUs to count");
    if (!question_may_see(question, scene, "nodes") ||
        !question_may_see(question, scene, "partitions") ||
        (names && !check_partitions(scene, question, names)))
        return NULL;
    offer_gather(&survey.offer, scene, names, jobs);
    choose_nodes(&survey);
    answer = json_object();
    put_choice(answer, "part", CLUSTER_PART_NAMES, survey.part);
    put_choice(answer, "jobs", OFFER_JOBS, jobs);
    put_choice(answer, "unit", VACANCY_UNITS, survey.unit);
    put_table(&survey, answer);
    put_free(&survey.offer, answer);

    /* One partition's GPUs may be one job's, whose state is not for everybody to see. */
    json_object_set_new(answer, "in_use",
                        scene->sights.count && (scene->viewer.sees_all || !names)
                            ? states_in_use(&survey.offer)
                            : json_null());
    cluster_notes_put(&survey.offer, &survey.shown, answer);
    kinds_free(&survey.kinds);
    map_free(&survey.shown.nodes, NULL);
    map_free(&survey.shown.partitions, NULL);
    vec_free(&survey.limits);
    offer_free(&survey.offer);
    return answer;
}

const struct view cluster_view = {
    .path = "cluster",
    .parts = CLUSTER_VIEW_PARTS,
    .answer = answer_cluster,
};
