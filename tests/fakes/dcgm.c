/* A stand-in for libdcgm.so.4 and its engine. It answers from the files of the stand-in for NVML,
 * with the counters that nvml_profile.c names, and from one more:
 *
 *   engine  life: any number while the engine runs, and another after a restart;
 *           fault: "hang", "crash", or the status of every call;
 *           watch: the status of dcgmWatchFields; most_fields: more than this need several passes;
 *           paused=1 gives blanks; frozen: the Unix time of the last reading that it will ever
 * take; slow_start=1 gives blanks for a watch's first period; unlisted: a GPU that it lacks
 *
 * A GPU's dcgm_fault is the status of reading its counters.
 *
 * It numbers the GPUs backwards, answers in reverse order, and logs each connection and watch. A
 * GPU that is put in a group gets the file groupedINDEX. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "keys.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define MAX_GPUS 16
#define MAX_GROUPS 64
#define FIRST_FIELD 1001
#define ID_OF(index) (MAX_GPUS - 1 - (index))

enum {
    OK = 0,
    BAD_PARAMETER = -1,
    BAD_VERSION = -12,
    NOT_WATCHED = -16,
    NOT_CONNECTED = -21,
    MULTI_PASS = -38,
    KIND_GPU = 1,
    KIND_INSTANCE = 4,
};

struct value {
    uint32_t version, kind, id;
    uint16_t field, type;
    int32_t status, unused;
    int64_t time_us;
    union {
        int64_t integer;
        double real;
        char text[4096];
    };
};

/* Entities are GPU ids, or 100 + a slice's number. A set of fields is a mask. */
static struct {
    double life;
    size_t group_count;
    bool members[MAX_GROUPS][300];
    uint32_t watched[300];
    int64_t period_us;
    double watched_s;
} engine;

static int check(uintptr_t handle)
{
    char fault[VALUE_SIZE];

    if (read_key("engine", -1, "fault", fault))
        return misbehave(fault);
    return handle == 77 && read_number("engine", -1, "life", -1) == engine.life ? OK
                                                                                : NOT_CONNECTED;
}

int dcgmInit(void)
{
    return OK;
}

/* version, persist, time-out, whether it is a socket */
int dcgmConnect_v2(const char *address, const uint32_t parameters[4], uintptr_t *handle)
{
    if (parameters[0] != 0x02000010)
        return BAD_VERSION;
    memset(&engine, 0, sizeof(engine));
    engine.life = read_number("engine", -1, "life", -2);
    *handle = 77;
    if (check(*handle) == OK)
        log_call("dcgmConnect %s %u", address, parameters[3]);
    return check(*handle);
}

int dcgmDisconnect(uintptr_t handle)
{
    log_call("dcgmDisconnect");
    return check(handle);
}

int dcgmGetAllSupportedDevices(uintptr_t handle, uint32_t ids[32], int *count)
{
    char uuid[VALUE_SIZE];

    *count = 0;
    for (int index = 0; index < MAX_GPUS && read_key("gpu", index, "uuid", uuid); index++) {
        if (index != read_number("engine", -1, "unlisted", -1))
            ids[(*count)++] = ID_OF(index);
    }
    return check(handle);
}

/* version, count, and entries of 41 words: entity, parent, UUID, index, instance, and more. */
int dcgmGetGpuInstanceHierarchy(uintptr_t handle, uint32_t *words)
{
    words[1] = 0;
    for (uint32_t slice = 0; slice < 10 * MAX_GPUS; slice++) {
        uint32_t *entry = &words[2 + 41 * words[1]];
        const double instance = read_number("slice", slice, "instance", -1);
        char uuid[VALUE_SIZE];

        if (instance < 0 || !read_key("gpu", slice / 10, "uuid", uuid))
            continue;
        memcpy(entry, (uint32_t[]){ KIND_INSTANCE, slice, KIND_GPU, ID_OF(slice / 10) }, 16);
        snprintf((char *)&entry[4], 128, "%s", uuid);
        entry[36] = slice / 10;
        entry[37] = (uint32_t)instance;
        words[1]++;
    }
    return words[0] == 0x02011f08 ? check(handle) : BAD_VERSION;
}

int dcgmGroupCreate(uintptr_t handle, int type, const char *name, uintptr_t *group)
{
    *group = engine.group_count++;
    return type == 1 && *name && *group < MAX_GROUPS ? check(handle) : BAD_PARAMETER;
}

static size_t entity_of(uint32_t kind, uint32_t id)
{
    return kind == KIND_GPU ? id : 100 + id;
}

int dcgmGroupAddEntity(uintptr_t handle, uintptr_t group, int kind, uint32_t id)
{
    engine.members[group][entity_of(kind, id)] = true;
    if (kind == KIND_GPU)
        write_number("grouped", ID_OF(id), "group", (double)group);
    return check(handle);
}

int dcgmGroupDestroy(uintptr_t handle, uintptr_t group)
{
    return group < engine.group_count ? check(handle) : BAD_PARAMETER;
}

int dcgmFieldGroupCreate(uintptr_t handle, int count, const uint16_t *ids, const char *name,
                         uintptr_t *fields)
{
    *fields = 0;
    for (int i = 0; i < count; i++)
        *fields |= 1U << (ids[i] - FIRST_FIELD);
    return *name ? check(handle) : BAD_PARAMETER;
}

int dcgmFieldGroupDestroy(uintptr_t handle, uintptr_t fields)
{
    return fields ? check(handle) : BAD_PARAMETER;
}

static int set_watched(uintptr_t handle, uintptr_t group, uint32_t fields)
{
    for (size_t entity = 0; entity < 300; entity++) {
        if (engine.members[group][entity])
            engine.watched[entity] = fields;
    }
    return check(handle);
}

int dcgmWatchFields(uintptr_t handle, uintptr_t group, uintptr_t fields, long long period_us,
                    double keep_s, int keep_samples)
{
    const int status = (int)read_number("engine", -1, "watch", OK);

    if (status != OK || period_us <= 0)
        return status ? status : BAD_PARAMETER;
    if (__builtin_popcountl(fields) > read_number("engine", -1, "most_fields", 12))
        return MULTI_PASS;
    engine.period_us = period_us;
    engine.watched_s = seconds_now();
    log_call("dcgmWatchFields %lld %g %d", period_us, keep_s, keep_samples);
    return set_watched(handle, group, fields);
}

int dcgmUnwatchFields(uintptr_t handle, uintptr_t group, uintptr_t fields)
{
    log_call("dcgmUnwatchFields");
    return fields ? set_watched(handle, group, 0) : BAD_PARAMETER;
}

int dcgmUpdateAllFields(uintptr_t handle, int wait)
{
    return wait ? check(handle) : BAD_PARAMETER;
}

static bool is_blank(void)
{
    return read_number("engine", -1, "paused", 0) ||
           (read_number("engine", -1, "slow_start", 0) &&
            seconds_now() < engine.watched_s + (double)engine.period_us / 1e6);
}

static void fill(struct value *value, bool live)
{
    static const char *const keys[] = { "engine_active", "sm_active",   "sm_occupancy",
                                        "tensor_active", "dram_active", "fp64_active",
                                        "fp32_active",   "fp16_active", "pcie_tx",
                                        "pcie_rx",       "nvlink_tx",   "nvlink_rx" };
    const char *stem = value->kind == KIND_GPU ? "gpu" : "slice";
    const long number = value->kind == KIND_GPU ? ID_OF(value->id) : value->id;
    const unsigned at = value->field - FIRST_FIELD;
    double reading;

    if (value->field == 54 && live && read_key(stem, number, "uuid", value->text)) {
        value->type = 's';
        return;
    }
    if (at >= 12 || !(engine.watched[entity_of(value->kind, value->id)] >> at & 1)) {
        value->status = NOT_WATCHED;
        return;
    }
    reading = is_blank() ? -1 : read_number(stem, number, keys[at], -1);
    value->time_us = (int64_t)(read_number("engine", -1, "frozen", seconds_now()) * 1e6);
    value->time_us -= value->time_us % engine.period_us;
    value->type = at < 8 ? 'd' : 'i';
    if (at < 8)
        value->real = reading < 0 ? 0x1p47 + 2 : reading / 100;
    else
        value->integer = reading < 0 ? 0x7ffffffffffffff2 : (int64_t)(reading * 1048576);
}

int dcgmEntitiesGetLatestValues(uintptr_t handle, const uint32_t (*entities)[2],
                                uint32_t entity_count, const uint16_t *fields, uint32_t field_count,
                                uint32_t flags, struct value *values)
{
    const bool of_card = !(flags & 1) && entities[0][0] == KIND_GPU;
    const int fault =
        of_card ? (int)read_number("gpu", ID_OF(entities[0][1]), "dcgm_fault", OK) : OK;
    const int status = fault ? fault : check(handle);

    for (uint32_t i = 0; status == OK && i < entity_count * field_count; i++) {
        struct value *value = &values[entity_count * field_count - 1 - i];

        *value = (struct value){ .version = 0x02001020,
                                 .kind = entities[i / field_count][0],
                                 .id = entities[i / field_count][1],
                                 .field = fields[i % field_count] };
        fill(value, flags & 1);
    }
    return status;
}
