/* Each card has a group of its own: the engine refuses one of unlike cards, and a card that cannot
 * be profiled must not cost the others their counters. */
#include "nvidia/dcgm_watch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SECOND_US INT64_C(1000000)
#define CONNECT_TIMEOUT_MS 2000
#define REVIEW_US (30 * SECOND_US)
#define LONGEST_RETRY_US (60 * SECOND_US)

static const uint16_t field_ids[PROFILE_COUNT] = {
    [PROFILE_ENGINE_ACTIVE] = 1001, [PROFILE_SM_ACTIVE] = 1002,   [PROFILE_SM_OCCUPANCY] = 1003,
    [PROFILE_TENSOR_ACTIVE] = 1004, [PROFILE_DRAM_ACTIVE] = 1005, [PROFILE_FP64_ACTIVE] = 1006,
    [PROFILE_FP32_ACTIVE] = 1007,   [PROFILE_FP16_ACTIVE] = 1008, [PROFILE_PCIE_TX] = 1009,
    [PROFILE_PCIE_RX] = 1010,       [PROFILE_NVLINK_TX] = 1011,   [PROFILE_NVLINK_RX] = 1012,
};

/* A card's targets follow each other, and its own comes first. */
struct card {
    size_t first, count;
    bool has_group;
    uintptr_t group;
    int field_count; /* how many of the counters are watched */
    int read_status; /* a failure of one of its targets at the last read */
};

/* All of this ends with the connection. */
struct session {
    bool connected;
    uintptr_t handle;
    int64_t reviewed_us;
    uint64_t layout;                         /* a digest of the MIG instances */
    uintptr_t field_sets[PROFILE_COUNT + 1]; /* of the first N counters */
    bool has_field_set[PROFILE_COUNT + 1];
    struct card cards[DCGM_MAX_GPUS];
    size_t card_count, target_count;
    struct dcgm_target targets[DCGM_MAX_TARGETS];
};

struct dcgm_watch {
    const struct dcgm_api *api;
    char address[256];
    struct dcgm_terms terms;
    int counter_count;
    bool (*wants)(const char *uuid, void *context); /* NULL for every card */
    void *context;
    int status;         /* of the last failure */
    int64_t retry_us;   /* no connection is tried before this */
    int64_t backoff_us; /* the last wait after a refusal; 0 after a success */
    struct session session;
    struct dcgm_hierarchy hierarchy;
    struct dcgm_value values[PROFILE_COUNT];
};

static int64_t now_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

struct dcgm_watch *dcgm_watch_create(const struct dcgm_api *api, const char *address,
                                     struct dcgm_terms terms)
{
    struct dcgm_watch *watch = calloc(1, sizeof(*watch));

    if (watch) {
        watch->api = api;
        watch->terms = terms;
        watch->counter_count = PROFILE_COUNT;
        snprintf(watch->address, sizeof(watch->address), "%s", address);
    }
    return watch;
}

void dcgm_watch_narrow(struct dcgm_watch *watch, int counter_count,
                       bool (*wants)(const char *uuid, void *context), void *context)
{
    watch->counter_count = counter_count;
    watch->wants = wants;
    watch->context = context;
}

static bool means_no_engine(int status)
{
    return status == DCGM_NOT_CONNECTED || status == DCGM_TIMEOUT;
}

/* cause is why: an engine that has gone or hangs is not asked to tidy up. */
static void end_session(struct dcgm_watch *watch, int cause)
{
    const struct dcgm_api *api = watch->api;
    struct session *session = &watch->session;
    const bool answers = !means_no_engine(cause);

    for (size_t i = 0; answers && i < session->card_count; i++) {
        const struct card *card = &session->cards[i];

        if (card->field_count)
            api->unwatch(session->handle, card->group, session->field_sets[card->field_count]);
        if (card->has_group)
            api->destroy_group(session->handle, card->group);
    }
    for (int count = 0; answers && count <= PROFILE_COUNT; count++) {
        if (session->has_field_set[count])
            api->destroy_fields(session->handle, session->field_sets[count]);
    }
    if (session->connected)
        api->disconnect(session->handle);
    memset(session, 0, offsetof(struct session, targets));
}

void dcgm_watch_destroy(struct dcgm_watch *watch)
{
    if (watch)
        end_session(watch, DCGM_OK);
    free(watch);
}

/* The engine keeps the shortest period that a client ever asked for, so the old watch must go. */
void dcgm_watch_set_terms(struct dcgm_watch *watch, struct dcgm_terms terms)
{
    end_session(watch, DCGM_OK);
    watch->terms = terms;
    watch->retry_us = watch->backoff_us = 0;
}

/* Names must be unique within the engine. */
static void make_name(const struct dcgm_watch *watch, size_t number, char name[64])
{
    snprintf(name, 64, "sweat-%d-%" PRIx64 "-%zu", (int)getpid(), watch->session.reviewed_us,
             number);
}

/* Returns a digest of the MIG instances, which it leaves in watch->hierarchy. */
static uint64_t read_layout(struct dcgm_watch *watch)
{
    struct dcgm_hierarchy *hierarchy = &watch->hierarchy;
    uint64_t digest = 0;

    hierarchy->version = DCGM_VERSION(struct dcgm_hierarchy, 2);
    hierarchy->count = 0;
    if (!watch->api->get_hierarchy ||
        watch->api->get_hierarchy(watch->session.handle, hierarchy) != DCGM_OK ||
        hierarchy->count > DCGM_MAX_HIERARCHY)
        hierarchy->count = 0;
    for (uint32_t i = 0; i < hierarchy->count; i++) {
        const struct dcgm_hierarchy_entry *entry = &hierarchy->entries[i];

        digest = digest * 1000003 + ((uint64_t)entry->entity.id << 32 | entry->gpu_instance) + 1;
    }
    return digest;
}

static void add_target(struct session *session, const char *uuid, int64_t instance,
                       struct dcgm_entity entity)
{
    struct dcgm_target *target;

    if (session->target_count == DCGM_MAX_TARGETS)
        return;
    target = &session->targets[session->target_count++];
    *target = (struct dcgm_target){ .instance = instance, .entity = entity };
    snprintf(target->uuid, sizeof(target->uuid), "%.127s", uuid);
    session->cards[session->card_count - 1].count++;
}

/* The engine's ids hold only while it runs, so cards are known by their UUIDs. */
static int add_card(struct dcgm_watch *watch, uint32_t id)
{
    struct session *session = &watch->session;
    struct dcgm_entity entity = { DCGM_ENTITY_GPU, id };
    struct dcgm_value *uuid = &watch->values[0];
    uint16_t field = DCGM_FIELD_UUID;
    int status;

    *uuid = (struct dcgm_value){ .version = DCGM_VERSION(struct dcgm_value, 2) };
    status = watch->api->get_latest(session->handle, &entity, 1, &field, 1, DCGM_READ_LIVE, uuid);
    if (status != DCGM_OK || uuid->status != DCGM_OK || strncmp(uuid->value.text, "GPU-", 4) != 0)
        return status == DCGM_NOT_CONNECTED ? status : DCGM_OK;
    if (watch->wants && !watch->wants(uuid->value.text, watch->context))
        return DCGM_OK;
    session->cards[session->card_count++].first = session->target_count;
    add_target(session, uuid->value.text, -1, entity);
    for (uint32_t i = 0; i < watch->hierarchy.count; i++) {
        const struct dcgm_hierarchy_entry *entry = &watch->hierarchy.entries[i];

        if (entry->entity.kind == DCGM_ENTITY_GPU_INSTANCE &&
            strncmp(entry->uuid, uuid->value.text, sizeof(entry->uuid)) == 0)
            add_target(session, uuid->value.text, entry->gpu_instance, entry->entity);
    }
    return DCGM_OK;
}

static int make_group(struct dcgm_watch *watch, struct card *card)
{
    struct session *session = &watch->session;
    char name[64];
    int status;

    make_name(watch, card->first, name);
    status = watch->api->create_group(session->handle, DCGM_GROUP_EMPTY, name, &card->group);
    card->has_group = status == DCGM_OK;
    for (size_t i = 0; status == DCGM_OK && i < card->count; i++) {
        const struct dcgm_entity entity = session->targets[card->first + i].entity;

        status = watch->api->add_to_group(session->handle, card->group, entity.kind, entity.id);
    }
    return status;
}

static int watch_fields(struct dcgm_watch *watch, struct card *card, int count)
{
    struct session *session = &watch->session;
    const struct dcgm_terms *terms = &watch->terms;
    int status = DCGM_OK;

    if (!session->has_field_set[count]) {
        uint16_t fields[PROFILE_COUNT];
        char name[64];

        memcpy(fields, field_ids, sizeof(fields));
        make_name(watch, count, name);
        status = watch->api->create_fields(session->handle, count, fields, name,
                                           &session->field_sets[count]);
        session->has_field_set[count] = status == DCGM_OK;
    }
    if (status == DCGM_OK)
        status = watch->api->watch(session->handle, card->group, session->field_sets[count],
                                   terms->period_us, terms->keep_s, terms->keep_samples);
    card->field_count = status == DCGM_OK ? count : 0;
    return status;
}

/* One counter that the card lacks, or cannot count beside the others, fails the whole request. */
static int watch_card(struct dcgm_watch *watch, struct card *card)
{
    int status = card->has_group ? DCGM_OK : make_group(watch, card);

    for (int count = watch->counter_count; status == DCGM_OK && !card->field_count; count--) {
        status = watch_fields(watch, card, count);
        if (count > 1 && (status == DCGM_NOT_SUPPORTED || status == DCGM_MULTI_PASS))
            status = DCGM_OK;
    }
    for (size_t i = 0; i < card->count; i++)
        watch->session.targets[card->first + i].status = status;
    return status;
}

/* Succeeds if any card is watched. */
static int watch_cards(struct dcgm_watch *watch)
{
    struct session *session = &watch->session;
    int status = watch->wants ? DCGM_NO_SUCH_GPU : DCGM_NOT_SUPPORTED;
    bool any = false;

    for (size_t i = 0; i < session->card_count; i++) {
        status = watch_card(watch, &session->cards[i]);
        if (status == DCGM_NOT_CONNECTED)
            return status;
        any = any || status == DCGM_OK;
    }
    return any ? DCGM_OK : status;
}

static int begin_session(struct dcgm_watch *watch)
{
    struct dcgm_connection connection = { .version = DCGM_VERSION(struct dcgm_connection, 2),
                                          .timeout_ms = CONNECT_TIMEOUT_MS,
                                          .is_socket = *watch->address == '/' };
    struct session *session = &watch->session;
    uint32_t ids[DCGM_MAX_GPUS];
    int count = 0;
    int status = watch->api->connect(watch->address, &connection, &session->handle);

    if (status != DCGM_OK)
        return status;
    session->connected = true;
    session->reviewed_us = now_us(CLOCK_MONOTONIC);
    session->layout = read_layout(watch);
    status = watch->api->get_gpus(session->handle, ids, &count);
    for (int i = 0; status == DCGM_OK && i < count && i < DCGM_MAX_GPUS; i++)
        status = add_card(watch, ids[i]);
    if (status == DCGM_OK)
        status = watch_cards(watch);
    return status == DCGM_OK ? watch->api->update(session->handle, 1) : status;
}

/* MIG instances come and go, and a profiler that held a card's counters ends. */
static int review(struct dcgm_watch *watch)
{
    watch->session.reviewed_us = now_us(CLOCK_MONOTONIC);
    for (size_t i = 0; i < watch->session.card_count; i++) {
        if (watch->session.cards[i].read_status == DCGM_NOT_WATCHED)
            watch->session.cards[i].field_count = 0;
    }
    return read_layout(watch) == watch->session.layout ? watch_cards(watch) : DCGM_NOT_WATCHED;
}

static double number_of(const struct dcgm_value *value)
{
    if (value->type == 'd' && value->value.real < DCGM_BLANK_REAL)
        return value->value.real;
    /* A 32-bit blank may arrive widened. */
    if (value->type == 'i' && value->value.integer < DCGM_BLANK_INTEGER &&
        (value->value.integer < 0x7ffffff0 || value->value.integer > 0x7ffffff3))
        return (double)value->value.integer;
    return NAN;
}

static int read_target(struct dcgm_watch *watch, struct dcgm_target *target, int field_count)
{
    const int64_t oldest_us = now_us(CLOCK_REALTIME) - 2 * (watch->terms.period_us + SECOND_US);
    uint16_t fields[PROFILE_COUNT];
    int unwatched = 0;
    int status;

    memcpy(fields, field_ids, sizeof(fields));
    for (int i = 0; i < PROFILE_COUNT; i++) {
        target->values[i] = NAN;
        watch->values[i].version = DCGM_VERSION(struct dcgm_value, 2);
        watch->values[i].field = 0;
    }
    if (!field_count)
        return DCGM_OK;
    status = watch->api->get_latest(watch->session.handle, &target->entity, 1, fields, field_count,
                                    0, watch->values);
    /* The values come in no fixed order. */
    for (int i = 0; status == DCGM_OK && i < field_count; i++) {
        const struct dcgm_value *value = &watch->values[i];

        unwatched += value->status == DCGM_NOT_WATCHED;
        for (enum profile_counter counter = 0; counter < PROFILE_COUNT; counter++) {
            if (field_ids[counter] != value->field || value->status != DCGM_OK ||
                value->time_us < oldest_us)
                continue;
            target->values[counter] = profile_checked(counter, number_of(value));
            target->times_us[counter] = value->time_us;
        }
    }
    return unwatched == field_count ? DCGM_NOT_WATCHED : status;
}

/* Fails if the engine has gone, or no target can be read. A target's own failure is its status. */
static int read_cards(struct dcgm_watch *watch)
{
    struct session *session = &watch->session;
    int failure = DCGM_OK;
    bool any = false;
    bool is_news = false;

    for (struct card *card = session->cards; card < session->cards + session->card_count; card++) {
        const bool was_well = card->read_status == DCGM_OK;

        card->read_status = DCGM_OK;
        for (size_t at = 0; at < card->count; at++) {
            struct dcgm_target *target = &session->targets[card->first + at];
            const int status = read_target(watch, target, card->field_count);

            if (means_no_engine(status))
                return status;
            if (card->field_count)
                target->status = status;
            if (status != DCGM_OK)
                failure = card->read_status = status;
            any = any || target->status == DCGM_OK;
        }
        is_news = is_news || (was_well && card->read_status != DCGM_OK);
    }
    /* The MIG instances may have changed, so the next read reviews them. */
    if (is_news)
        session->reviewed_us -= REVIEW_US;
    return any ? DCGM_OK : failure;
}

/* An engine that is not there is cheap to ask, and may be back soon. One that refuses mostly goes
 * on refusing. */
static void put_off(struct dcgm_watch *watch, int status)
{
    if (status == DCGM_NOT_CONNECTED || !watch->backoff_us)
        watch->backoff_us = SECOND_US;
    else
        watch->backoff_us =
            2 * watch->backoff_us < LONGEST_RETRY_US ? 2 * watch->backoff_us : LONGEST_RETRY_US;
    watch->status = status;
    watch->retry_us = now_us(CLOCK_MONOTONIC) + watch->backoff_us;
}

int dcgm_watch_read(struct dcgm_watch *watch, const struct dcgm_target **targets, size_t *count)
{
    struct session *session = &watch->session;
    int status = DCGM_OK;

    *targets = session->targets;
    *count = 0;
    if (!session->connected && now_us(CLOCK_MONOTONIC) < watch->retry_us)
        return watch->status;
    if (!session->connected)
        status = begin_session(watch);
    else if (now_us(CLOCK_MONOTONIC) - session->reviewed_us >= REVIEW_US)
        status = review(watch);
    if (status == DCGM_OK)
        status = read_cards(watch);
    if (status == DCGM_OK) {
        watch->backoff_us = 0;
    } else {
        end_session(watch, status);
        put_off(watch, status);
    }
    *count = session->target_count;
    return status;
}
