#include "ship/progress.h"

#include <math.h>

#include "base/log.h"

#define LOG_EVERY_MS (30 * SECOND_MS)

double progress_weigh(enum period period, struct span left)
{
    return (double)span_length_ms(left) / (double)period_ms(period);
}

void progress_start(struct progress *progress, const char *what, double whole)
{
    *progress = (struct progress){ what, whole, whole, clock_steady_ms(), 0 };
    if (what)
        log_line("%s: 0%%", what);
}

int progress_percent(const struct progress *progress)
{
    return progress->what ? (int)fmin(100 * (1 - progress->left / progress->whole), 99) : -1;
}

void progress_note(struct progress *progress, double left)
{
    progress->left = fmin(left, progress->left);
    if (progress_percent(progress) <= progress->logged_percent ||
        clock_steady_ms() < progress->logged_ms + LOG_EVERY_MS)
        return;
    progress->logged_ms = clock_steady_ms();
    progress->logged_percent = progress_percent(progress);
    log_line("%s: %d%%", progress->what, progress->logged_percent);
}

void progress_end(struct progress *progress)
{
    if (progress->what)
        log_line("%s: done", progress->what);
    *progress = (struct progress){ 0 };
}
