#include "hub/node_list.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "report/troubles.h"

#define SEARCH_MAX_WORDS 64

/* In the order of their enums. */
#define GROUPS "trouble, down, silent, free, gpus"
#define ORDERS "name, trouble, state, type, free, util, cpu"

enum order {
    BY_NAME,
    BY_TROUBLE,
    BY_STATE,
    BY_TYPE,
    BY_FREE,
    BY_UTIL,
    BY_CPU
};

bool node_list_read(struct node_list *list, struct request *request, bool wants_counts)
{
    const char *search = request_parameter(request, "search");

    list->only = NODES_ANY;
    list->is_asked_for = search || request_parameter(request, "only") ||
                         request_parameter(request, "sort") ||
                         request_parameter(request, "reverse");
    list->wants_counts = wants_counts && list->is_asked_for;
    strings_split(&list->words, search ? search : "", " ");
    if (list->words.count > SEARCH_MAX_WORDS) {
        request_refuse(request, 400, "bad_request", "search: at most %d words", SEARCH_MAX_WORDS);
        return false;
    }
    if (!request_choice(request, "only", GROUPS, &list->only) ||
        !request_choice(request, "sort", ORDERS, &list->sort))
        return false;
    list->needs_troubles = list->wants_counts ||
                           (list->only != NODES_ANY && list->only != NODES_WITH_GPUS) ||
                           list->sort != BY_NAME;
    return request_flag(request, "reverse", &list->reverse);
}

void node_list_free(struct node_list *list)
{
    strings_free(&list->words);
    vec_free(&list->rows);
}

static bool has_word(const json_t *node, const char *word)
{
    static const char *const keys[] = { "name", "state", "reason", "gpu_type" };
    const json_t *partition;
    size_t i;

    for (i = 0; i < COUNT_OF(keys); i++) {
        if (strcasestr(json_text_at(node, keys[i]), word))
            return true;
    }
    json_array_foreach (json_at(node, "partitions"), i, partition) {
        if (strcasestr(json_string_value(partition), word))
            return true;
    }
    return false;
}

static bool is_in(const json_t *node, enum node_group group)
{
    switch (group) {
    case NODES_IN_TROUBLE:
        return troubles_worst(node) != TROUBLE_NONE;
    case NODES_DOWN:
        return json_is_true(json_at(node, "down"));
    case NODES_SILENT:
        return !text_equal(json_text_at(node, "agent.status"), "reporting");
    case NODES_WITH_GPUS:
        return json_int_at(node, "gpu_count") || json_array_size(json_at(node, "gpu_states"));
    case NODES_WITH_FREE_GPUS:
        return json_int_at(node, "states.free");
    default:
        return true;
    }
}

/* Amounts start with the greatest. */
static double number_of(const json_t *node, enum order order)
{
    switch (order) {
    case BY_TROUBLE:
        return -(double)troubles_worst(node);
    case BY_FREE:
        return -(double)json_int_at(node, "states.free");
    case BY_UTIL:
        return -json_number_at(node, "util_mean");
    case BY_CPU:
        return -json_number_at(node, "metrics.cpu.util");
    default:
        return 0;
    }
}

void node_list_offer(struct node_list *list, const char *name, const json_t *node)
{
    struct node_row row = { name, list->rows.count, number_of(node, list->sort), "" };

    vec_each (word, &list->words) {
        if (!has_word(node, *word))
            return;
    }
    for (enum node_group group = 0; group <= NODES_ANY; group++)
        list->counts[group] += is_in(node, group);
    if (list->sort == BY_STATE || list->sort == BY_TYPE)
        text_copy(row.text, sizeof(row.text),
                  json_text_at(node, list->sort == BY_STATE ? "state" : "gpu_type"));
    if (is_in(node, list->only))
        *vec_push(&list->rows) = row;
}

static int compare_in(const struct node_row *a, const struct node_row *b, int direction)
{
    int order = (a->number > b->number) - (a->number < b->number);

    if (!isnan(a->number) != !isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    order = order ? order : text_compare_natural(a->text, b->text);
    return direction * (order ? order : compare64((int64_t)a->position, (int64_t)b->position));
}

static int compare_rows(const void *a, const void *b)
{
    return compare_in(a, b, 1);
}

static int compare_reversed(const void *a, const void *b)
{
    return compare_in(a, b, -1);
}

void node_list_finish(struct node_list *list, json_t *answer)
{
    static const char *const names[] = { "trouble", "down", "silent", "free", "gpus", "all" };
    json_t *counts = list->wants_counts ? json_put_object(answer, "counts") : NULL;

    vec_sort(&list->rows, list->reverse ? compare_reversed : compare_rows);
    json_put_int(answer, "total", (int64_t)list->rows.count);
    for (size_t i = 0; counts && i < COUNT_OF(names); i++)
        json_put_int(counts, names[i], list->counts[i]);
}
