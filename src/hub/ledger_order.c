#include "hub/ledger_order.h"

#include "hub/errands.h"

struct placed_order {
    struct errand errand;
    struct ledger_order order;
    struct ledger_source source;
    json_t *answer;
};

static void begin(struct errand *errand, struct hub *hub)
{
    struct placed_order *placed = (struct placed_order *)errand;

    placed->answer = placed->order.begin(hub, &placed->order);
    ledger_source_take(&placed->source, hub);
}

static void draw_up(struct errand *errand, struct hub *view)
{
    struct placed_order *placed = (struct placed_order *)errand;
    const struct ledger_order *order = &placed->order;
    struct ledger ledger;

    ledger_draw_up(&ledger, view, &placed->source, &order->request->caller, order->grouping,
                   order->span);
    if (!store_failed(view->store))
        order->fill(placed->answer, &ledger, order, &view->settings->prices);
    request_reply(order->request, 200, json_incref(placed->answer));
    ledger_free(&ledger);
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    struct placed_order *placed = (struct placed_order *)errand;

    (void)hub, (void)is_done;
    json_decref(placed->answer);
    ledger_source_free(&placed->source);
    free(placed);
}

void ledger_order_place(struct hub *hub, const struct ledger_order *order)
{
    static const struct errand_ops ops = { .begin = begin, .run = draw_up, .end = end };
    struct placed_order *placed = xcalloc(1, sizeof(*placed));

    *placed = (struct placed_order){ { &ops, order->request }, .order = *order };
    errands_add(hub->ledgers, hub, &placed->errand);
}
