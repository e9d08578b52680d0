#include "report/events.h"

#include <inttypes.h>

#include "model/meaning.h"
#include "model/names.h"

json_t *events_json(const struct event *event, const char *node, const struct gpu *gpu)
{
    const struct meaning *meaning = meaning_of(event);
    json_t *item = json_object();

    json_put_measure(item, "time", (double)event->first_ms / SECOND_MS);
    json_put_measure(item, "last_time", (double)event->last_ms / SECOND_MS);
    json_put_int(item, "count", event_count(event));
    json_put_text(item, "node", node);
    json_put_text(item, "kind", event_kind_name(event->kind));
    json_put_text(item, "gpu", gpu ? name_of_gpu(node, gpu->index, gpu->slice).text : NULL);
    json_put_text(item, "uuid", gpu ? gpu->uuid : event->uuid);
    json_put_text(item, "bus", event->bus);
    json_put_int_if(item, "xid", event->code > 0, event->code);
    json_put_int_if(item, "pid", event->pid > 0, event->pid);
    json_put_text(item, "meaning", meaning->summary);
    json_put_text(item, "cause", meaning_cause_name(meaning->cause));
    json_put_text(item, "advice", meaning->advice);
    json_put_text(item, "text", event->text);
    return item;
}

void events_describe(struct buf *out, const json_t *event)
{
    const char *meaning = json_text_at(event, "meaning");

    if (json_int_at(event, "xid"))
        buf_printf(out, "Xid %" PRId64 ": ", json_int_at(event, "xid"));
    buf_puts(out, *meaning ? meaning : json_text_at(event, "text"));
}

void events_summarise(struct buf *out, const json_t *event)
{
    const char *where = json_text_at(event, *json_text_at(event, "gpu") ? "gpu" : "bus");

    buf_printf(out, "%s%s", where, *where ? " " : "");
    events_describe(out, event);
    if (json_int_at(event, "count") > 1)
        buf_printf(out, " (%" PRId64 " times)", json_int_at(event, "count"));
    if (*json_text_at(event, "cause"))
        buf_printf(out, "; likely cause: the %s", json_text_at(event, "cause"));
}
