/* What the scheduler's views are worked out from. The hub makes a scene from what it has cached,
 * and `sweat` from Slurm's own replies, so both give the same answers. There is no I/O here. */
#pragma once

#include "base/json.h"
#include "diagnose/demand.h"
#include "model/briefing.h"
#include "model/state.h"

struct viewer {
    const char *user;        /* "" for a token that is nobody's */
    const char *coordinates; /* accounts, joined by commas */

    /* An admin; or whoever asked Slurm themselves, since it has held back what it should. */
    bool sees_all;
    const char *groups; /* joined by commas; NULL if they are not known, or do not matter */
    bool awaits_groups; /* they are empty only because the directory has not answered yet */
};

/* What a node's agent knows of one GPU. */
struct sight {
    int64_t slurm_index;  /* negative if unknown */
    int64_t memory_bytes; /* 0 if unknown */
    bool is_lost, is_held;
    enum state state;
};

struct sights {
    VEC_MEMBERS(struct sight);
};

/* Borrowed, but for the queue's array. */
struct scene {
    int64_t now_ms;
    struct cluster cluster; /* a job is_visible if Slurm would show it to the viewer */
    const struct partitions *partitions;
    const struct briefing *briefing;
    struct viewer viewer;
    bool layout_is_open;    /* the data is not from a Slurm whose settings could be heard */
    bool layout_is_refused; /* Slurm gave the viewer the queue, but no nodes or partitions */
    struct map sights;      /* by node, of struct sights; empty unless the hub has added them */
};

/* Whether PrivateData keeps this kind ("jobs", "usage"...) from the viewer, other than their own.
 * It is taken to while Slurm's settings are unknown. */
bool scene_is_private(const struct scene *scene, const char *kind);

/* Whether Slurm keeps it from whoever asked on the viewer's behalf, so that the scene lacks some.
 */
bool scene_is_withheld(const struct scene *scene, const char *kind);

/* Whether any partition or reservation goes by a user's groups. */
bool scene_needs_groups(const struct scene *scene);

/* Adds an object with a list's time, age and error. */
void scene_put_freshness(const struct scene *scene, enum snapshot_part part, json_t *object,
                         const char *key);

/* What somebody asks of a view. */
struct question {
    const char *operand;      /* NULL for none */
    const json_t *parameters; /* an object of strings */

    /* Why there is no answer. */
    enum refusal {
        REFUSAL_BAD_REQUEST = 400,
        REFUSAL_FORBIDDEN = 403,
        REFUSAL_NOT_FOUND = 404,
        REFUSAL_NO_DATA = 503,
    } refusal;
    struct error cause;
};

/* Returns NULL. */
json_t *question_refuse(struct question *question, enum refusal refusal, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Refuses it because a kind is private, or may be. */
void question_refuse_private(struct question *question, const struct briefing *briefing,
                             const char *kind);

/* Does that, and returns false, if the scene keeps the kind from its viewer. */
bool question_may_see(struct question *question, const struct scene *scene, const char *kind);

/* Sets *choice to a position in choices, which are joined by commas, unless the parameter is not
 * there. On a bad one it refuses the question and returns false. */
bool question_choice(struct question *question, const char *name, const char *choices, int *choice);

struct view {
    const char *path; /* under /api/v1/ */
    int64_t parts;    /* of a snapshot, that it uses */

    /* The caller owns the answer. NULL if the question is refused. */
    json_t *(*answer)(const struct scene *scene, struct question *question);
    bool layout_is_optional; /* it has something to say without nodes and partitions */
};
