#include "report/catalogue.h"

#include "model/metric.h"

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
    }
    return all;
}
