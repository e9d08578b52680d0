/* Moves the chunks that are no longer recent to VictoriaMetrics. It goes over them in passes, with
 * many shipments under way at once. Nothing of a pass is stored: one that is cut off starts again,
 * and finds what had been written. */
#pragma once

#include "ship/probe.h"
#include "ship/progress.h"
#include "ship/task.h"
#include "ship/turn.h"

struct moving {
    struct fault fault;
    struct progress progress;
    enum keeping keeping[PERIOD_COUNT];
    int64_t moved;
    int64_t stuck; /* chunks that the last pass had to leave */
};

/* Borrows the settings. */
struct mover *mover_create(const struct settings *settings, struct label store, int done_flag,
                           int stop_flag);

/* Accepts NULL. The stop flag must be up. */
void mover_destroy(struct mover *mover);

/* A pass takes the blocks that end by before_ms, as that is when it starts. */
void mover_work(struct mover *mover, const struct turn *turn, int64_t before_ms);

/* Call it after each turn, once its unit of work has ended. */
void mover_follow_up(struct mover *mover, bool is_committed);

/* By the steady clock. */
int64_t mover_due_ms(const struct mover *mover);

const struct moving *mover_state(const struct mover *mover);
