#include "report/findings.h"

static void put_names(json_t *item, const char *key, const struct strings *names)
{
    json_t *list = json_put_array(item, key);

    vec_each (name, names)
        json_array_append_new(list, json_text(*name));
}

json_t *findings_item_json(const struct finding *finding)
{
    json_t *item = json_object();

    json_put_text(item, "kind", finding_kind_name(finding->kind));
    json_put_text(item, "job", finding->job.text);
    put_names(item, "nodes", &finding->nodes);
    put_names(item, "gpus", &finding->gpus);
    json_put_int(item, "start", finding->span.from_ms / SECOND_MS);
    json_put_int(item, "end", finding->span.to_ms / SECOND_MS);
    json_put_measure(item, "lost_seconds", finding->lost_ms / SECOND_MS);
    json_put_text(item, "evidence", buf_text(&finding->evidence));
    json_put_text(item, "advice", buf_text(&finding->advice));
    return item;
}
