/* `sweat stat -p`: prints recordings, or the part of them between two times. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/stat.h"
#include "model/recording.h"

/* One end of the window. A time with no date holds for every day, as in collectl. */
struct bound {
    enum {
        BOUND_NONE,
        BOUND_DAILY, /* seconds since midnight */
        BOUND_FIXED, /* Unix seconds */
    } kind;
    int64_t seconds;
};

struct playback {
    const struct stat_request *request;
    struct bound from, thru;
    struct stat_printer printer;
    int64_t seen, shown;
    struct span recorded; /* from the first frame's end to the last's */
};

/* 14:30[:00], 20260301[:14:30[:00]], or any of the forms that other commands take. A bare date is
 * all of that day. */
static bool parse_bound(const char *text, bool is_end, struct bound *bound)
{
    const bool has_date = strspn(text, "0123456789") == 8 && (!text[8] || text[8] == ':');
    char *plain = has_date ? xasprintf("%.4s-%.2s-%.2s%s%s", text, text + 4, text + 6,
                                       text[8] ? " " : "", text + 8 + !!text[8])
                           : xstrdup(text);
    struct tm time = { 0 };
    const char *rest = strptime(text, "%H:%M", &time);
    int64_t time_ms = 0;
    bool good = true;

    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &time);
    if (rest && !*rest) {
        *bound =
            (struct bound){ BOUND_DAILY, time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec };
    } else {
        char *last = xasprintf("%s 23:59:59", plain);

        good = (is_end && clock_parse_time(last, clock_now_ms(), &time_ms)) ||
               clock_parse_time(plain, clock_now_ms(), &time_ms);
        *bound = (struct bound){ BOUND_FIXED, time_ms / SECOND_MS };
        free(last);
    }
    free(plain);
    return good;
}

/* --from may hold both ends, with a dash between them. */
static bool parse_from(const char *text, struct playback *playback)
{
    bool good = parse_bound(text, false, &playback->from);

    for (const char *dash = strchr(text, '-'); !good && dash; dash = strchr(dash + 1, '-')) {
        char *first = xstrndup(text, dash - text);

        good = parse_bound(first, false, &playback->from) &&
               parse_bound(dash + 1, true, &playback->thru);
        free(first);
    }
    return good;
}

static int64_t second_of_day(int64_t seconds)
{
    struct tm local = { 0 };

    localtime_r(&(time_t){ seconds }, &local);
    return local.tm_hour * 3600 + local.tm_min * 60 + local.tm_sec;
}

static int read_window(const struct options *options, const struct command_spec *spec,
                       struct playback *playback)
{
    const char *from = options_get(options, "from");
    const char *thru = options_get(options, "thru");
    const bool from_is_good = !from || parse_from(from, playback);
    struct bound *end = &playback->thru;

    if (!from_is_good || (thru && !parse_bound(thru, true, end)))
        return options_misuse(spec,
                              "--%s: '%s' is not a time; write 14:30, 14:30:05 or 20260301:14:30",
                              from_is_good ? "thru" : "from", from_is_good ? thru : from);
    /* After a date, a bare time is the next such time. */
    if (playback->from.kind == BOUND_FIXED && end->kind == BOUND_DAILY) {
        const int64_t day_s = DAY_MS / SECOND_MS;

        *end = (struct bound){
            BOUND_FIXED, playback->from.seconds +
                             (end->seconds - second_of_day(playback->from.seconds) + day_s) % day_s
        };
    }
    if (playback->from.kind == BOUND_FIXED && end->kind == BOUND_FIXED &&
        end->seconds < playback->from.seconds)
        return options_misuse(spec, "--thru is before --from");
    return OPTIONS_GO_ON;
}

/* By the time that its line shows. Both ends count, and a daily window may span midnight. */
static bool is_within(const struct playback *playback, const struct frame *frame)
{
    const struct bound *from = &playback->from;
    const struct bound *thru = &playback->thru;
    const int64_t seconds = frame_span(frame).to_ms / SECOND_MS;
    const int64_t daily = second_of_day(seconds);
    const bool after =
        !from->kind || (from->kind == BOUND_DAILY ? daily : seconds) >= from->seconds;
    const bool before =
        !thru->kind || (thru->kind == BOUND_DAILY ? daily : seconds) <= thru->seconds;

    if (from->kind == BOUND_DAILY && thru->kind == BOUND_DAILY && thru->seconds < from->seconds)
        return after || before;
    return after && before;
}

static bool wants_more(const struct playback *playback)
{
    return (!playback->request->count || playback->shown < playback->request->count) &&
           !ferror(stdout);
}

static void play_frame(struct playback *playback, struct frame *frame)
{
    const int64_t end_ms = frame_span(frame).to_ms;

    playback->recorded.from_ms =
        playback->seen++ ? min64(playback->recorded.from_ms, end_ms) : end_ms;
    playback->recorded.to_ms = max64(playback->recorded.to_ms, end_ms);
    if (!is_within(playback, frame))
        return;
    /* An agent's frames have no display, and all the summaries. */
    if (!*frame->display.recorded)
        stat_apply_request(&(struct stat_request){ .imported = "" }, &frame->display);
    stat_apply_request(playback->request, &frame->display);
    stat_print(&playback->printer, frame);
    playback->shown++;
}

static int play_file(struct playback *playback, const char *path, struct error *err)
{
    struct recording *recording = recording_open(path, err);
    struct recording_losses losses;
    struct frame frame = { 0 };
    int result = 1;

    if (!recording)
        return -1;
    while (wants_more(playback) && (result = recording_next(recording, &frame, err)) > 0)
        play_frame(playback, &frame);
    losses = recording_losses(recording);
    if (losses.damaged_bytes)
        log_line("%s is damaged: %" PRId64 " bytes were passed over", path, losses.damaged_bytes);
    if (losses.is_cut && result == 0)
        log_line("%s is cut off, and was played up to the cut", path);
    frame_free(&frame);
    recording_close(recording);
    return result < 0 ? -1 : 0;
}

/* A quoted pattern is expanded here. In one, TODAY and YESTERDAY stand for their dates. */
static void add_paths(const char *text, struct strings *paths)
{
    const int64_t noon_s =
        clock_now_ms() / SECOND_MS - second_of_day(clock_now_ms() / SECOND_MS) + 43200;
    struct buf pattern = { 0 };
    glob_t found = { 0 };

    for (const char *at = text; *at;) {
        if (text_skip(&at, "TODAY"))
            buf_puts(&pattern, clock_time_label(noon_s, "%Y%m%d").text);
        else if (text_skip(&at, "YESTERDAY"))
            buf_puts(&pattern, clock_time_label(noon_s - 86400, "%Y%m%d").text);
        else
            buf_putc(&pattern, *at++);
    }
    if (access(text, F_OK) == 0 || glob(buf_text(&pattern), 0, NULL, &found) != 0)
        strings_add(paths, text);
    for (size_t i = 0; i < found.gl_pathc; i++)
        strings_add(paths, found.gl_pathv[i]);
    globfree(&found);
    buf_free(&pattern);
}

int stat_play_back(const struct options *options, const struct command_spec *spec,
                   const struct stat_request *request)
{
    struct playback playback = { .request = request };
    struct strings paths = { 0 };
    int status = read_window(options, spec, &playback);

    if (status != OPTIONS_GO_ON)
        return status;
    status = EXIT_SUCCESS;
    tzset();
    add_paths(options_get(options, "playback"), &paths);
    vec_each (operand, &options->operands)
        add_paths(*operand, &paths);
    for (size_t i = 0; i < paths.count && wants_more(&playback); i++) {
        struct error err;

        if (play_file(&playback, paths.items[i], &err) < 0) {
            log_line("%s", err.message);
            status = EXIT_FAILURE;
        }
    }
    if (playback.seen && !playback.shown) {
        log_line("nothing was recorded in that time, only from %s to %s",
                 clock_time_label(playback.recorded.from_ms / SECOND_MS, "%F %T").text,
                 clock_time_label(playback.recorded.to_ms / SECOND_MS, "%F %T %Z").text);
    } else if (!playback.seen && status == EXIT_SUCCESS) {
        log_line("the recording holds no sample");
        status = EXIT_FAILURE;
    }
    stat_printer_free(&playback.printer);
    strings_free(&paths);
    return status;
}
