#include "base/number.h"
#include "hub/api.h"
#include "store/deliveries.h"

static struct delivery_filter filter_for(const struct caller *caller)
{
    return (struct delivery_filter){ .status = -1,
                                     .rule = "",
                                     .user = caller->role == ROLE_ADMIN ? NULL : caller->user,
                                     .limit = 1 };
}

void api_deliveries(struct hub *hub, struct request *request)
{
    struct delivery_filter filter = filter_for(&request->caller);
    const char *rule = request_parameter(request, "rule");
    struct page page;
    size_t before;

    if (!request_choice(request, "status", DELIVERY_STATUSES, &filter.status) ||
        !request_page(request, &page) || !request_offset(request, &page, &before))
        return;
    filter.before_id = (int64_t)before;
    filter.rule = rule ? rule : "";
    filter.limit = (int64_t)page.limit + 1;
    store_list_deliveries(hub->store, &filter, page.items);
    if (json_array_remove(page.items, page.limit) == 0) {
        const long long last = json_int_at(json_array_get(page.items, page.limit - 1), "id");

        json_object_set_new(page.answer, "next", json_sprintf("%lld", last));
    }
}

void api_delivery(struct hub *hub, struct request *request)
{
    struct delivery_filter filter = filter_for(&request->caller);
    json_t *items = json_array();

    if (number_parse(request->operand, 1, INT64_MAX, &filter.id))
        store_list_deliveries(hub->store, &filter, items);
    if (json_array_size(items))
        request_reply(request, 200, json_incref(json_array_get(items, 0)));
    else
        request_refuse(request, 404, "not_found", "there is no delivery %.40s%s", request->operand,
                       filter.user ? " to you" : "");
    json_decref(items);
}
