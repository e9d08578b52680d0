#include "replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The time, as "2025/12/02 20:55:28.320", comes first. */
static bool parse_row(const char *line, double *row)
{
    struct tm time = { 0 };
    const char *at = strptime(line, "%Y/%m/%d %H:%M:%S", &time);

    if (!at)
        return false;
    row[0] = (double)timegm(&time) + strtod(at, NULL);
    for (int column = 1; column < REPLAY_COLUMNS; column++) {
        at = at ? strchr(at, ',') : NULL;
        row[column] = at ? strtod(++at, NULL) : 0;
    }
    return true;
}

static void load(struct replay *replay, const char *path)
{
    FILE *file = fopen(path, "re");
    size_t room = 0;
    char line[1024];

    if (!file || !fgets(replay->header, sizeof(replay->header), file))
        abort();
    snprintf(replay->path, sizeof(replay->path), "%s", path);
    replay->row_count = 0;
    while (fgets(line, sizeof(line), file)) {
        if (replay->row_count == room) {
            room = room * 2 + 1024;
            replay->rows = reallocarray(replay->rows, room, sizeof(*replay->rows));
        }
        if (!replay->rows)
            abort();
        replay->row_count += parse_row(line, replay->rows[replay->row_count]);
    }
    fclose(file);
}

bool replay_value(struct replay *replay, const char *path, const struct replay_position *position,
                  const char *column, double *value)
{
    size_t row = position->gpu;
    struct timespec now;
    const char *name;
    double moment_s;
    int number = 0;

    if (strcmp(replay->path, path) != 0)
        load(replay, path);
    name = strstr(replay->header, column);
    if (!name || row >= replay->row_count)
        return false;
    for (const char *at = replay->header; at < name; at++)
        number += *at == ',';
    clock_gettime(CLOCK_REALTIME, &now);
    moment_s = replay->rows[0][0] + position->offset_s + (double)now.tv_sec +
               (double)now.tv_nsec / 1e9 - position->start_s;
    while (row + position->gpu_count < replay->row_count &&
           replay->rows[row + position->gpu_count][0] <= moment_s)
        row += position->gpu_count;
    *value = replay->rows[row][number % REPLAY_COLUMNS];
    return true;
}
