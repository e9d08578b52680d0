#include "report/catalogue.h"

#include "base/alloc.h"
#include "model/exposed.h"
#include "model/traintask.h"

static void put_exposed(json_t *item, const struct exposed *exposed)
{
    json_put_text(item, "name", exposed->name);
    json_put_text(item, "type", exposed->is_counter ? "counter" : "gauge");
    json_object_set_new(item, "factor", json_real(exposed->scale));
}

json_t *catalogue_json(void)
{
    json_t *all = json_array();

    metric_each (metric) {
        const struct metric_info *info = metric_info(metric);
        json_t *item = json_append_object(all);

        json_put_text(item, "name", info->name);
        json_put_int(item, "id", metric);
        json_put_text(item, "unit", info->unit);
        json_put_measure(item, "resolution", info->resolution);
        json_put_text(item, "domain", metric_domain_name(info->domain));
        json_put_text(item, "aggregation", metric_aggregation_name(info->aggregation));
        json_put_text(item, "description", info->description);
        put_exposed(json_put_object(item, "prometheus"), exposed_as(metric));
    }
    return all;
}

static void put_derivation(json_t *item, const struct traintask_quantity *quantity)
{
    static const char *const rules[] = { "sum", "largest", "ratio" };
    json_t *metrics = json_put_array(item, "metrics");

    for (size_t i = 0; i < COUNT_OF(quantity->inputs) && quantity->inputs[i]; i++)
        json_array_append_new(metrics, json_text(metric_info(quantity->inputs[i])->name));
    json_put_text(item, "rule", rules[quantity->rule]);
    json_object_set_new(item, "factor", json_real(quantity->factor));
}

json_t *catalogue_traintask_json(void)
{
    json_t *all = json_array();

    for (struct traintask_metric metric = { 0 }; traintask_next(&metric);) {
        json_t *item = json_append_object(all);

        json_put_text(item, "name", metric.name);
        json_put_text(item, "dimension", traintask_dimensions[metric.level]);
        json_put_text(item, "unit", metric.quantity->unit);
        put_derivation(item, metric.quantity);
    }
    return all;
}
