#include "ship/probe.h"

#include "base/number.h"

#define PROBE_NAME "sweat_retention_probe"

/* The samples of one request become readable within seconds of one another. */
#define ENOUGH_SIGHTINGS 5
#define MOST_LOOKS 60

struct look {
    const struct retention *retention;
    int64_t written_ms;
    bool has_present, has[PERIOD_COUNT];
};

/* A block is kept until all of it is too old. */
static int64_t oldest_ms(const struct look *look, enum period period)
{
    return max64(look->written_ms - look->retention->series_ms[period] - chunk_length_ms(period),
                 DAY_MS);
}

/* The value tells this probe from earlier ones. */
static double mark_of(const struct look *look)
{
    const int64_t seconds = look->written_ms / SECOND_MS;

    return (double)seconds;
}

static int write_marks(const struct look *look, struct archive *archive, struct error *err)
{
    const struct labels labels = {
        .of = { [LABEL_NAME] = PROBE_NAME, [LABEL_STORE] = archive->store.text }
    };
    struct write write = { 0 };
    struct post post;
    int result;

    for (enum period period = 0; period < PERIOD_COUNT; period++)
        write_sample(&write, oldest_ms(look, period), mark_of(look));
    write_sample(&write, look->written_ms, mark_of(look));
    write_labels(&write, &labels);
    result = write_send(&write, archive->insert, &post, err);
    write_free(&write);
    return result;
}

static void find_marks(void *context, const json_t *line)
{
    struct look *look = context;
    const json_t *time;
    size_t i;

    json_array_foreach (json_at(line, "timestamps"), i, time) {
        if (json_number_value(json_array_get(json_at(line, "values"), i)) != mark_of(look))
            continue;
        look->has_present |= json_number_value(time) == (double)look->written_ms;
        for (enum period period = 0; look->retention && period < PERIOD_COUNT; period++)
            look->has[period] |= json_number_value(time) == (double)oldest_ms(look, period);
    }
}

static int read_marks(struct look *look, struct archive *archive, int64_t time_ms,
                      struct error *err)
{
    struct strings selectors = { 0 };
    int result;

    *vec_push(&selectors) =
        xasprintf("__name__=\"" PROBE_NAME "\",store=\"%s\"", archive->store.text);
    result = archive_export(archive, &selectors,
                            (struct span){ time_ms - SECOND_MS, time_ms + 2 * SECOND_MS },
                            find_marks, look, err);
    strings_free(&selectors);
    return result;
}

static int look_again(struct probe *probe, struct look *look, struct archive *archive,
                      struct error *err)
{
    bool has_all = true;

    if (read_marks(look, archive, look->written_ms, err) < 0)
        return -1;
    if (!look->has_present && ++probe->looks > MOST_LOOKS)
        return error_set(err, "it takes samples, but does not give them back; see that writing "
                              "and reading lead to the same server and tenant");
    probe->sightings += look->has_present;
    for (enum period period = 0; look->has_present && period < PERIOD_COUNT; period++) {
        struct error refusal;

        /* It may be set to refuse a read of what is past its retention. */
        if (read_marks(look, archive, oldest_ms(look, period), &refusal) < 0 &&
            probe_ping(archive, err) < 0)
            return -1;
        if (look->has[period] || probe->sightings >= ENOUGH_SIGHTINGS)
            probe->keeping[period] = look->has[period] ? KEEPING_LONG_ENOUGH : KEEPING_TOO_SHORT;
        has_all &= look->has[period];
    }
    if (probe->sightings >= ENOUGH_SIGHTINGS || (look->has_present && has_all))
        probe->written_ms = 0;
    return 0;
}

int probe_step(struct probe *probe, struct archive *archive, const struct retention *retention,
               struct error *err)
{
    struct look look = { retention, .written_ms = probe->written_ms };
    int result;

    if (probe->written_ms) {
        result = look_again(probe, &look, archive, err);
    } else {
        probe->written_ms = look.written_ms = clock_now_ms();
        probe->looks = probe->sightings = 0;
        result = write_marks(&look, archive, err);
    }
    /* A server that was killed may have lost some of the marks. */
    if (result < 0)
        probe->written_ms = 0;
    return result;
}

int probe_ping(struct archive *archive, struct error *err)
{
    return read_marks(&(struct look){ 0 }, archive, clock_now_ms(), err);
}
