/* The part of DCGM that is used. All of it is the same in releases 3 and 4. */
#pragma once

#include <stdint.h>

#include "nvidia/symbols.h"

enum dcgm_status {
    DCGM_OK = 0,
    DCGM_NOT_SUPPORTED = -6,
    DCGM_INIT_ERROR = -7,
    DCGM_TIMEOUT = -11,
    DCGM_NOT_WATCHED = -16,
    DCGM_NO_PERMISSION = -17,
    DCGM_NOT_CONNECTED = -21,
    DCGM_LIBRARY_NOT_FOUND = -25,
    DCGM_REQUIRES_ROOT = -29,
    DCGM_MODULE_NOT_LOADED = -33,
    DCGM_IN_USE = -34,
    DCGM_NO_PROFILING = -36,
    DCGM_PROFILING_ERROR = -37,
    DCGM_MULTI_PASS = -38,
    DCGM_NO_SUCH_GPU = -1000, /* not one of DCGM's own */
};

enum {
    DCGM_ENTITY_GPU = 1,
    DCGM_ENTITY_GPU_INSTANCE = 4,
    DCGM_GROUP_EMPTY = 1,
    DCGM_FIELD_UUID = 54,
    DCGM_READ_LIVE = 1,
    DCGM_MAX_GPUS = 32,
    DCGM_MAX_HIERARCHY = 448,
};

/* A value at or above these is no value. */
#define DCGM_BLANK_INTEGER INT64_C(0x7ffffffffffffff0)
#define DCGM_BLANK_REAL 140737488355328.0

#define DCGM_VERSION(type, number) ((uint32_t)sizeof(type) | (uint32_t)(number) << 24)

struct dcgm_connection {
    uint32_t version, persist, timeout_ms, is_socket;
};

struct dcgm_entity {
    int kind;
    uint32_t id;
};

struct dcgm_value {
    uint32_t version;
    struct dcgm_entity entity;
    uint16_t field, type; /* type is 'i', 'd' or 's' */
    int status;
    uint32_t unused;
    int64_t time_us;
    union {
        int64_t integer;
        double real;
        char text[4096];
    } value;
};

struct dcgm_hierarchy {
    uint32_t version, count;
    struct dcgm_hierarchy_entry {
        struct dcgm_entity entity, parent;
        char uuid[128]; /* the card's */
        uint32_t card_index, gpu_instance, compute_instance, profile, slices;
    } entries[DCGM_MAX_HIERARCHY];
};

_Static_assert(DCGM_VERSION(struct dcgm_connection, 2) == 0x02000010, "DCGM's ABI");
_Static_assert(DCGM_VERSION(struct dcgm_value, 2) == 0x02001020, "DCGM's ABI");
_Static_assert(DCGM_VERSION(struct dcgm_hierarchy, 2) == 0x02011f08, "DCGM's ABI");

/* The first argument of most is the connection. Only get_hierarchy may be NULL. */
struct dcgm_api {
    int (*init)(void);
    int (*connect)(const char *, struct dcgm_connection *, uintptr_t *);
    int (*disconnect)(uintptr_t);
    int (*get_gpus)(uintptr_t, uint32_t[DCGM_MAX_GPUS], int *);
    int (*get_hierarchy)(uintptr_t, struct dcgm_hierarchy *);
    int (*create_group)(uintptr_t, int, const char *, uintptr_t *);
    int (*add_to_group)(uintptr_t, uintptr_t, int, uint32_t);
    int (*destroy_group)(uintptr_t, uintptr_t);
    int (*create_fields)(uintptr_t, int, uint16_t *, const char *, uintptr_t *);
    int (*destroy_fields)(uintptr_t, uintptr_t);
    int (*watch)(uintptr_t, uintptr_t, uintptr_t, long long, double, int);
    int (*unwatch)(uintptr_t, uintptr_t, uintptr_t);
    int (*update)(uintptr_t, int);
    int (*get_latest)(uintptr_t, struct dcgm_entity *, uint32_t, uint16_t *, uint32_t, uint32_t,
                      struct dcgm_value *);
};

/* Loads and initialises the library for good, into a zeroed table. Returns a dcgm_status. note
 * names the cause of a failure. */
int dcgm_api_load(struct dcgm_api *api, char note[NOTE_SIZE]);

/* What a status means, and what to do about it. */
const char *dcgm_status_text(int status);
