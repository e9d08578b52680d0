#include "hub/incidents.h"

#include "base/text.h"

#define EVENTS_LOOKED_AT 1000

const struct allocation *incidents_allocation_hit(const struct hub *hub, const struct run *run,
                                                  const struct stored_event *stored,
                                                  struct span *held)
{
    const struct span lasted = { stored->event.first_ms, stored->event.last_ms + 1 };

    vec_each (allocation, &run->allocations) {
        *held = run_allocation_span(run, allocation, hub->schedule.polled_ms);
        held->to_ms += INCIDENTS_ROUNDING_MS;
        vec_each (placement, &stored->node->placements) {
            if (placement->gpu_id == allocation->gpu_id &&
                span_length_ms(span_intersect(*held, lasted)) &&
                event_is_about(&stored->event, &placement->gpu))
                return allocation;
        }
    }
    return NULL;
}

void incidents_load(const struct hub *hub, const struct run *run, struct incidents *incidents)
{
    const struct span span = run_span(run, hub->schedule.polled_ms);
    struct stored_events events = { 0 };
    struct strings nodes = { 0 };

    run_gpu_nodes(run, &nodes);
    vec_each (name, &nodes) {
        const struct store_node *node = store_node(hub->store, *name);

        if (node && span_length_ms(span))
            store_find_events(hub->store, node,
                              (struct span){ span.from_ms, span.to_ms + INCIDENTS_ROUNDING_MS },
                              (struct event_cursor){ 0 }, EVENTS_LOOKED_AT, &events);
    }
    vec_each (stored, &events) {
        struct incident *incident;

        if (stored->event.kind != EVENT_XID)
            continue;
        incident = vec_push(incidents);
        text_copy(incident->node, sizeof(incident->node), stored->node->name);
        incident->allocation = incidents_allocation_hit(hub, run, stored, &(struct span){ 0 });
        incident->event = stored->event;
    }
    vec_free(&events);
    strings_free(&nodes);
}
