/* Several files read side by side, so that their frames can be taken in the order of time. */
#pragma once

#include "logs/input.h"

struct merged_file {
    const char *path;
    char label[NAME_SIZE]; /* stands for its node, where it names none */
    struct input *input;
    bool has_ended;
    int64_t shift_ms;  /* moves a file with no clock to where the others start */
    struct span span;  /* of its frames so far */
    int64_t latest_ms; /* where the latest of them starts */
    int64_t late_ms;   /* in frames that came too late to be used */
};

struct merged_frame {
    struct merged_file *file;
    struct frame frame;
};

struct merge {
    struct {
        VEC_MEMBERS(struct merged_file);
    } files;
    struct {
        VEC_MEMBERS(struct merged_frame);
    } frames;         /* read, and not yet left behind; in no order */
    bool has_clock;   /* at least one of the files has */
    int64_t shown_ms; /* when progress was last shown, by the steady clock */
    bool is_showing;
};

/* Borrows its arguments. Close the merge either way. */
int merge_open(struct merge *merge, const struct strings *paths,
               const struct input_options *options, struct error *err);
void merge_close(struct merge *merge);

/* Drops the frames that end by from_ms, and reads until all are there that start within a window of
 * the first one left. Returns where the time that they cover begins, from from_ms on; 0 once none
 * is left; or -1. */
int64_t merge_advance(struct merge *merge, int64_t from_ms, struct error *err);
