/* DescribeBaseMetrics. */
#include <inttypes.h>
#include <strings.h>

#include "hub/tencent.h"
#include "hub/tencent_form.h"

static json_t *meaning_of(const struct traintask_metric *metric)
{
    static const char *const joints[] = { [TRAINTASK_SUM] = "plus",
                                          [TRAINTASK_LARGEST] = "or, if that is larger,",
                                          [TRAINTASK_RATIO] = "as a share of" };
    const struct traintask_quantity *quantity = metric->quantity;
    const struct metric_info *first = metric_info(quantity->inputs[0]);
    struct buf text = { 0 };
    json_t *meaning;

    buf_printf(&text, "%s (%s)", first->name, first->description);
    if (quantity->inputs[1])
        buf_printf(&text, " %s %s (%s)", joints[quantity->rule],
                   metric_info(quantity->inputs[1])->name,
                   metric_info(quantity->inputs[1])->description);
    if (metric->level < (first->domain == DOMAIN_GPU ? TRAINTASK_CARD : TRAINTASK_NODE))
        buf_printf(&text, ", %s over the job's %s%s",
                   first->aggregation == AGGREGATE_SUM ? "summed" : "averaged",
                   first->domain == DOMAIN_GPU ? "GPUs" : "nodes",
                   metric->level == TRAINTASK_NODE ? " on the node" : "");
    buf_puts(&text,
             first->domain == DOMAIN_NODE ? ". Of the whole node, other jobs included." : ".");
    meaning = json_pack("{ssss}", "En", text.data, "Zh", "");
    buf_free(&text);
    return meaning;
}

static void describe(json_t *item, const struct traintask_metric *metric)
{
    json_t *lengths = json_put_array(item, "Period");
    json_t *periods = json_put_array(item, "Periods");

    json_put_text(item, "Namespace", TENCENT_NAMESPACE);
    json_put_text(item, "MetricName", metric->name);
    json_put_text(item, "MetricEName", metric->name);
    json_put_text(item, "MetricCName", NULL);
    json_put_text(item, "Unit", metric->quantity->unit);
    json_put_text(item, "UnitCname", metric->quantity->unit);
    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        const int64_t seconds = period_ms(period) / SECOND_MS;

        json_array_append_new(lengths, json_integer(seconds));
        json_array_append_new(
            periods,
            json_pack("{sos[s]}", "Period", json_sprintf("%" PRId64, seconds), "StatType", "avg"));
    }
    json_object_set_new(item, "Meaning", meaning_of(metric));
    json_object_set_new(item, "Dimensions",
                        json_pack("[{s[sss]}]", "Dimensions", TRAINTASK_ACCOUNT, TRAINTASK_USER,
                                  traintask_dimensions[metric->level]));
}

/* Clears the levels whose metrics lack one of the dimensions that are asked for. */
static bool read_filter(struct request *request, const json_t *parameters,
                        bool fits[TRAINTASK_LEVELS])
{
    const json_t *names = tencent_form_has(parameters, "Dimensions")
                              ? tencent_form_array(request, parameters, "Dimensions")
                              : NULL;

    for (size_t i = 0; !request->status && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));

        if (!name)
            request_refuse(request, 400, TENCENT_BAD_TYPE, "Dimensions must be an array of names");
        else if (strcasecmp(name, TRAINTASK_ACCOUNT) != 0 && strcasecmp(name, TRAINTASK_USER) != 0)
            for (size_t level = 0; level < TRAINTASK_LEVELS; level++)
                fits[level] &= strcasecmp(name, traintask_dimensions[level]) == 0;
    }
    return !request->status;
}

void tencent_describe_base_metrics(struct hub *hub, struct request *request,
                                   const json_t *parameters)
{
    bool fits[TRAINTASK_LEVELS] = { true, true, true };
    struct traintask_metric only = { 0 };
    json_t *set;

    (void)hub;
    if (!read_filter(request, parameters, fits) ||
        (tencent_form_has(parameters, "MetricName") &&
         !tencent_form_metric(request, parameters, &only)))
        return;
    request_reply(request, 200, json_object());
    set = json_put_array(request->answer, "MetricSet");
    for (struct traintask_metric metric = { 0 }; traintask_next(&metric);) {
        if (fits[metric.level] && (!only.name || only.name == metric.name))
            describe(json_append_object(set), &metric);
    }
}
