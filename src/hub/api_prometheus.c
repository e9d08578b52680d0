/* /metrics, for Prometheus. */
#include "hub/api.h"
#include "hub/gauges.h"

void api_prometheus(struct hub *hub, struct request *request)
{
    struct exposition out = { 0 };
    bool with_holders = false;

    if (!request_flag(request, "holders", &with_holders))
        return;
    gauges_of_cluster(hub, request, &out);
    gauges_of_hub(hub, request, &out);
    if (with_holders)
        gauges_of_holders(hub, request, &out);
    request_reply_text(request, EXPOSITION_TYPE, &out.text);
    exposition_free(&out);
}
