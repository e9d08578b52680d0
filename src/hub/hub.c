#include "hub/hub.h"

#include "hub/alerting.h"

void hub_unload(struct hub *hub)
{
    json_decref(hub->ended);
    hub->ended = NULL;
    alerting_unload(hub->alerting);
    roster_free(&hub->roster);
    schedule_free(&hub->schedule);
    findings_free(&hub->offenders);
    hub->offenders_ms = 0;
    hub->loaded = false;
}

void hub_begin(struct hub *hub)
{
    store_begin(hub->store);
    if (hub->loaded)
        return;
    roster_load(&hub->roster, hub->store);
    schedule_load(&hub->schedule, hub->store);
    schedule_recall_parameters(hub);
    hub->loaded = true;
}

int hub_end(struct hub *hub, struct error *err)
{
    if (store_end(hub->store, err) == 0)
        return 0;
    log_trouble(&hub->store_trouble, "store", err->message);
    hub_unload(hub);
    return -1;
}

struct sender *hub_sender(struct hub *hub, const char *node)
{
    struct sender *sender = map_get(&hub->senders, node);

    if (!sender) {
        sender = xcalloc(1, sizeof(*sender));
        map_put(&hub->senders, node, sender);
    }
    return sender;
}

const char *hub_cluster_name(const struct hub *hub)
{
    const char *name = *hub->settings->hub.cluster
                           ? hub->settings->hub.cluster
                           : snapshot_parameter(&hub->briefing.lists, "ClusterName");

    return name ? name : "";
}
