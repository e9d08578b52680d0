/* Running Slurm's commands. libslurm is not used because its ABI changes with every release. */
#pragma once

#include "model/snapshot.h"

struct asker {
    int64_t timeout_ms; /* for each command */
    int stop_flag;      /* gives up when this is raised; -1 for none */

    /* Where PrivateData keeps nodes or partitions from the caller, the queue alone will do. */
    bool layout_is_optional;

    /* Learnt on the way. */
    bool no_slurm; /* its commands are not installed, or have no cluster to ask */
    bool no_accounting;
    bool scontrol_lacks_json;
};

/* Fills an empty snapshot's time, queue, nodes and partitions. It fails as a whole, but see
 * layout_is_optional; the snapshot's parts tell what it has. */
int ask_cluster(struct asker *asker, struct snapshot *snapshot, struct error *err);

/* Adds the jobs that ended between two times, and sets history_ms. */
int ask_history(struct asker *asker, int64_t from_ms, int64_t to_ms, struct snapshot *snapshot,
                struct error *err);
int ask_coordinators(struct asker *asker, struct snapshot *snapshot, struct error *err);

/* Runs a command, and appends what it prints to text. */
int ask_text(struct asker *asker, const char *const *argv, struct buf *text, struct error *err);

/* Removes the variables with which a person filters or reformats these commands' output. Call it
 * before any thread starts. */
void ask_clean_environment(void);

/* The first half of that: it leaves the locale and the formats of times alone. */
void ask_drop_filters(void);
