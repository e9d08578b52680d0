/* Plays a log from `nvidia-smi --query-gpu=timestamp,... --format=csv` in real time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define REPLAY_COLUMNS 12

/* Start it zeroed. It keeps the last log that it read. */
struct replay {
    char path[1024];
    char header[1024];
    double (*rows)[REPLAY_COLUMNS];
    size_t row_count;
};

struct replay_position {
    double start_s;   /* the Unix time at which playing began */
    double offset_s;  /* how far into the log that was */
    size_t gpu_count; /* the log's rows take turns among this many */
    size_t gpu;
};

/* What the column held at this moment of the log. False if the log has no such column. */
bool replay_value(struct replay *replay, const char *path, const struct replay_position *position,
                  const char *column, double *value);
