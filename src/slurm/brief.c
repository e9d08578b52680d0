#include "slurm/brief.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/user.h"
#include "slurm/bids.h"
#include "slurm/cancel.h"
#include "slurm/decode.h"
#include "slurm/quotas.h"
#include "slurm/shares.h"

#define PARAMETERS_USED                                                                            \
    "ClusterName, SlurmUser, PrivateData, PriorityType, PriorityFlags, SelectType, "               \
    "SelectTypeParameters, "                                                                       \
    "SchedulerType, AccountingStorageType, AccountingStorageEnforce, PriorityWeightFairShare, "    \
    "PreemptType, SLURM_VERSION"

/* Root, SlurmUser and operators see everything. */
static void note_withheld(struct asker *asker, struct snapshot *snapshot)
{
    const char *kinds = snapshot_parameter(snapshot, "PrivateData");
    struct error ignored;

    if (text_lists_meet(kinds, "jobs,reservations,usage,users,accounts") &&
        cancel_ask_rights(asker, snapshot_parameter(snapshot, "SlurmUser"), &ignored) !=
            RIGHTS_HELD)
        *vec_push(&snapshot->parameters) =
            (struct parameter){ xstrdup(PARAMETER_WITHHELD), xstrdup(kinds) };
}

/* Lines of "NAME = VALUE". */
static int ask_parameters(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const argv[] = { "scontrol", "show", "config", NULL };
    struct buf text = { 0 };
    int result = ask_text(asker, argv, &text, err);

    for (const char *line = buf_text(&text); result == 0 && *line; line = text_next_line(line)) {
        const char *at = line;
        char name[64];

        if (!text_word(&at, name, sizeof(name)) || !text_list_has(PARAMETERS_USED, name))
            continue;
        at += strspn(at, " ");
        if (text_skip(&at, "= "))
            *vec_push(&snapshot->parameters) =
                (struct parameter){ xstrdup(name), xstrndup(at, strcspn(at, "\n")) };
    }
    if (result == 0 && !snapshot_parameter(snapshot, "PrivateData"))
        result = error_set(err, "scontrol show config does not give PrivateData");
    if (result == 0)
        note_withheld(asker, snapshot);
    buf_free(&text);
    return result;
}

static int ask_reservations(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const argv[] = { "scontrol", "-o", "show", "reservation", NULL };
    struct buf text = { 0 };
    int result = ask_text(asker, argv, &text, err);

    if (result == 0)
        result = decode_reservation_lines(buf_text(&text), &snapshot->reservations, err);
    buf_free(&text);
    return result;
}

/* Each fills its own list of an empty snapshot. */
static const struct {
    enum snapshot_part part;
    int (*ask)(struct asker *asker, struct snapshot *snapshot, struct error *err);
} questions[] = {
    { SNAPSHOT_PARAMETERS, ask_parameters },     { SNAPSHOT_SHARES, shares_ask },
    { SNAPSHOT_FACTORS, bids_ask_factors },      { SNAPSHOT_QUOTAS, quotas_ask },
    { SNAPSHOT_RESERVATIONS, ask_reservations },
};

void brief_ask(struct asker *asker, int64_t parts, struct briefing *briefing)
{
    /* Each command would wait as long again for a controller that is down. */
    const struct error *no_controller = NULL;

    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        const enum snapshot_part part = questions[i].part;
        struct error *problem = &briefing->of[snapshot_part_index(part)].problem;
        struct snapshot snapshot = { .parts = part, .time_ms = clock_now_ms() };

        if (!(parts & part))
            continue;
        if (no_controller)
            *problem = *no_controller;
        else if (questions[i].ask(asker, &snapshot, problem) == 0)
            briefing_take(briefing, &snapshot);
        else if (strstr(problem->message, "Unable to contact slurm controller"))
            no_controller = problem;
        snapshot_free(&snapshot);
    }
}
