#include "model/event.h"

#include "base/number.h"
#include "base/text.h"
#include "model/meaning.h"

#define MAX_COUNT (INT64_C(1) << 40)

/* Among this many events two processes make a storm, which leaves room for the hardware's. */
#define CROWD 32

#define EVENT(member) FIELD(struct event, member)
const struct field event_fields[] = {
    EVENT(kind),   EVENT(first_ms),       EVENT(last_ms),       EVENT(lines), EVENT(notices),
    EVENT(origin), EVENT(first_position), EVENT(last_position), EVENT(code),  EVENT(pid),
    EVENT(bus),    EVENT(uuid),           EVENT(instance),      EVENT(text),  FIELDS_END,
};

static const char *const kind_names[EVENT_KIND_END] = {
    [EVENT_XID] = "xid",
    [EVENT_DRIVER] = "driver",
    [EVENT_SLURMD] = "slurmd",
    [EVENT_GPU_MISSING] = "gpu_missing",
};

bool event_is_valid(const struct event *event)
{
    return event->first_ms > 0 && event->first_ms <= event->last_ms &&
           event->last_ms <= CLOCK_MAX_MS && (uint64_t)event->lines <= MAX_COUNT &&
           (uint64_t)event->notices <= MAX_COUNT && event->instance >= 0;
}

int64_t event_count(const struct event *event)
{
    return max64(max64(event->lines, event->notices), 1);
}

bool event_is_about(const struct event *event, const struct gpu *gpu)
{
    const bool same_card = *event->uuid
                               ? text_equal(event->uuid, gpu->slice ? gpu->parent : gpu->uuid)
                               : *event->bus && text_equal(event->bus, gpu->bus);

    return same_card && (!gpu->slice || !event->instance || event->instance == gpu->instance + 1);
}

int64_t event_fold_gap_ms(int64_t kind)
{
    /* A GPU stays missing through a reboot that does not bring it back. */
    return kind == EVENT_GPU_MISSING ? HOUR_MS : MINUTE_MS;
}

bool event_is_alike(const struct event *a, const struct event *b)
{
    /* An agent that has restarted no longer knows which GPU it was. */
    if (a->kind == EVENT_GPU_MISSING && b->kind == EVENT_GPU_MISSING)
        return text_equal(a->text, b->text) &&
               (!*a->uuid || !*b->uuid || text_equal(a->uuid, b->uuid));
    if (a->kind != b->kind || a->code != b->code || a->instance != b->instance ||
        !(*a->bus && *b->bus ? text_equal(a->bus, b->bus)
                             : text_equal(a->uuid, b->uuid) && (*a->uuid || !*a->bus == !*b->bus)))
        return false;
    return a->kind == EVENT_XID || text_equal_but_for_numbers(a->text, b->text);
}

bool event_is_near(const struct event *a, const struct event *b)
{
    const int64_t gap_ms = event_fold_gap_ms(a->kind);

    return b->first_ms <= a->last_ms + gap_ms && b->last_ms >= a->first_ms - gap_ms &&
           event_is_alike(a, b);
}

void event_forget_process(struct event *event)
{
    event->pid = EVENT_PID_MANY;
    memset(event->text, 0, sizeof(event->text));
}

/* Two programs' faults are two events. A fault of the hardware names whoever called next. */
static bool has_room_for(const struct event *event, int64_t pid)
{
    return event->kind != EVENT_XID || !event->pid || !pid || event->pid == pid ||
           event->pid == EVENT_PID_MANY || meaning_of(event)->cause == CAUSE_HARDWARE;
}

bool event_fold(struct event *event, const struct event *next)
{
    if (!event_is_near(event, next) || !has_room_for(event, next->pid))
        return false;
    event->first_ms = min64(event->first_ms, next->first_ms);
    event->last_ms = max64(event->last_ms, next->last_ms);
    event->lines = min64(event->lines + next->lines, MAX_COUNT);
    event->notices = min64(event->notices + next->notices, MAX_COUNT);
    if (next->origin && next->origin == event->origin) {
        event->first_position = min64(event->first_position, next->first_position);
        event->last_position = max64(event->last_position, next->last_position);
    } else if (next->origin) {
        event->origin = next->origin;
        event->first_position = next->first_position;
        event->last_position = next->last_position;
    }
    if (!event->pid)
        event->pid = next->pid;
    if (!*event->bus)
        text_copy(event->bus, sizeof(event->bus), next->bus);
    if (!*event->uuid)
        text_copy(event->uuid, sizeof(event->uuid), next->uuid);
    if (!*event->text)
        text_copy(event->text, sizeof(event->text), next->text);
    if (event->pid == EVENT_PID_MANY)
        event_forget_process(event);
    return true;
}

static void add_storm(struct events *events, struct event storm)
{
    size_t kept = 0;

    event_forget_process(&storm);
    vec_each (event, events) {
        if (!event_fold(&storm, event))
            events->items[kept++] = *event;
    }
    events->count = kept;
    *vec_push(events) = storm;
}

void events_add(struct events *events, const struct event *event)
{
    size_t others = 0;

    for (size_t i = events->count; i-- > 0;) {
        if (event_fold(&events->items[i], event))
            return;
        others += event_is_near(&events->items[i], event);
    }
    if (others >= (events->count < CROWD ? EVENT_FEW_PROCESSES : 1))
        add_storm(events, *event);
    else
        *vec_push(events) = *event;
}

const char *event_kind_name(int64_t kind)
{
    return (uint64_t)kind < EVENT_KIND_END ? kind_names[kind] : NULL;
}

enum event_kind event_kind_named(const char *name)
{
    for (enum event_kind kind = EVENT_XID; kind < EVENT_KIND_END; kind++) {
        if (text_equal(kind_names[kind], name))
            return kind;
    }
    return 0;
}
