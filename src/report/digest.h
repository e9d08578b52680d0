/* One line's worth about a run, or about several taken together, such as an array's tasks. */
#pragma once

#include "base/json.h"
#include "diagnose/inquest.h"
#include "diagnose/tally.h"

/* A run with what is known of it at this moment. Borrowed. */
struct run_view {
    const struct run *run;
    const struct summary *summary;     /* NULL while its diagnosis is catching up */
    int64_t polled_ms;                 /* when the scheduler was last heard */
    bool is_current;                   /* it is running, and the summary reaches the present */
    const struct incidents *incidents; /* NULL unless they were looked up */
};

/* What one of the run's GPUs did. All of its time is unknown while there is no summary. */
/* Its clues are borrowed from the view. */
struct usage view_usage(const struct run_view *view, size_t allocation);
void view_tally_gpu(const struct run_view *view, size_t allocation, struct tally *tally);

/* Appends the run's. Without incidents, they lack its Xids. */
void view_findings(const struct run_view *view, const struct rules *rules,
                   struct findings *findings);

struct task_count {
    char *state;
    int64_t count;
};

/* Start it zeroed. */
struct digest {
    bool folded; /* set before adding: it stands for a whole array or heterogeneous job */
    struct job job;
    int64_t first_run_id;
    int64_t elapsed_s;
    struct tally tally;
    bool has_verdict;
    bool is_contested; /* another job was on its GPUs, or it was on others */
    struct {
        VEC_MEMBERS(struct task_count);
    } tasks;
};

void digest_add(struct digest *digest, const struct run_view *view);
void digest_free(struct digest *digest);

/* Makes the digest of one run without copying its texts. It is not to be added to, or freed. */
void digest_borrow(struct digest *digest, const struct run_view *view);

/* Like digest_add, for a folded digest and that of one run. */
void digest_merge(struct digest *whole, const struct digest *part, int64_t polled_ms);

/* An item of the list of jobs, and the start of a report. The caller owns it. */
json_t *digest_json(const struct digest *digest);

/* Adds "states", in GPU-seconds, and "lost_seconds". */
void digest_put_states(json_t *object, const struct tally *tally);
