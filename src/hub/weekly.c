#include "hub/weekly.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/remedy.h"
#include "model/channel.h"

#define JOBS_SHOWN 5

/* What is gathered of one user's runs. */
struct reader {
    struct remedies remedies;
    char *mail_user; /* that all of them name; else empty */
    json_t *message;
};

struct writing {
    const struct weekly *weekly;
    struct hub *hub;
    struct map readers; /* by user */
};

static bool is_wanted(const struct weekly *weekly, const char *user)
{
    return *user && (!weekly->user || text_equal(weekly->user, user));
}

void weekly_begin(struct weekly *weekly, struct hub *hub, int64_t now_ms)
{
    json_t *notes = json_array();

    weekly->span = api_ledger_span(hub, now_ms, weekly->asked, notes);
    weekly->now_ms = now_ms;
    weekly->url = hub->url;
    ledger_source_take(&weekly->source, hub);
    vec_each (entry, &hub->roster.entries) {
        const struct job *job = &(*entry)->stored.run.job;
        struct summary *summary;

        if (!(*entry)->diagnosis || !is_wanted(weekly, job->user))
            continue;
        summary = xcalloc(1, sizeof(*summary));
        *summary = diagnose_summary((*entry)->diagnosis, 0);
        map_put(&weekly->summaries, name_of_run(job).text, summary);
    }
    json_decref(notes);
}

static void destroy_summary(void *summary)
{
    summary_free(summary);
    free(summary);
}

void weekly_free(struct weekly *weekly)
{
    ledger_source_free(&weekly->source);
    map_free(&weekly->summaries, destroy_summary);
}

static void add_remedies(const struct writing *writing, struct reader *reader,
                         const struct run *run, const struct amounts *amounts)
{
    struct inquest inquest = { &writing->hub->settings->rules, run,
                               .summary = map_get(&writing->weekly->summaries,
                                                  name_of_run(&run->job).text) };
    struct stored_runs alike = { 0 };

    if (!inquest.summary)
        store_find_own_runs(writing->hub->store, run->job.job_id, &alike);
    vec_each (stored, &alike)
        inquest.summary = stored->run.id == run->id ? &stored->summary : inquest.summary;
    if (inquest.summary)
        remedies_add(&reader->remedies, &inquest, writing->weekly->span, amounts);
    stored_runs_free(&alike);
}

static void take_run(void *context, const struct run *run, const struct amounts *amounts)
{
    struct writing *writing = context;
    const struct job *job = &run->job;
    struct reader *reader = map_get(&writing->readers, job->user);

    if (!is_wanted(writing->weekly, job->user))
        return;
    if (!reader) {
        reader = xcalloc(1, sizeof(*reader));
        map_put(&writing->readers, job->user, reader);
    }
    /* One job's address may be a colleague's, who is not to hear of the others. */
    if (!reader->mail_user)
        reader->mail_user = xstrdup(job->mail_user);
    else if (!text_equal(reader->mail_user, job->mail_user))
        *reader->mail_user = '\0';
    if (amounts->lost_ms > 0)
        add_remedies(writing, reader, run, amounts);
}

static void destroy_reader(void *value)
{
    struct reader *reader = value;

    remedies_free(&reader->remedies);
    free(reader->mail_user);
    free(reader);
}

static json_int_t seconds_of(double length_ms)
{
    return llround(length_ms / SECOND_MS);
}

static void put_amounts(json_t *item, const struct amounts *amounts)
{
    enum state most = STATE_UNKNOWN;
    double held_ms = 0;

    for (enum state state = 0; state < STATE_COUNT; state++) {
        held_ms += amounts->state_ms[state];
        most = amounts->state_lost_ms[state] > amounts->state_lost_ms[most] ? state : most;
    }
    json_put_int(item, "gpu_seconds", seconds_of(held_ms));
    json_put_int(item, "lost_seconds", seconds_of(amounts->lost_ms));
    json_put_int(item, "lost_while_queued_seconds", seconds_of(amounts->wanted_lost_ms));
    json_put_int(item, "unknown_seconds", seconds_of(amounts->state_ms[STATE_UNKNOWN]));
    json_put_measure(item, "lost_cost", amounts->lost_cost);
    json_put_text(item, "mostly", amounts->lost_ms > 0 ? state_name(most) : NULL);
}

static void put_remedy(json_t *message, const struct remedy *remedy)
{
    json_t *change;

    json_put_text(message, "evidence", remedy ? remedy->evidence : NULL);
    json_put_text(message, "advice", remedy ? remedy->advice : NULL);
    json_put_text(message, "change", NULL);
    if (!remedy)
        return;
    change = json_put_object(message, "change");
    json_put_text(change, "cause", remedy->cause);
    json_put_int(change, "lost_seconds", seconds_of(remedy->lost_ms));
    json_put_int(change, "job_count", remedy->run_count);
    json_put_text(change, "job", remedy->job.text);
}

static json_t *start_message(const struct writing *writing, const struct ledger_row *row,
                             const struct reader *reader)
{
    const struct weekly *weekly = writing->weekly;
    const int64_t since_s = weekly->span.from_ms / SECOND_MS;
    const int64_t until_s = weekly->span.to_ms / SECOND_MS;
    json_t *message = json_object();

    json_put_text(message, "rule", "digest");
    json_put_text(message, "status", "digest");
    json_put_text(message, "severity", "info");
    json_put_int(message, "time", weekly->now_ms / SECOND_MS);
    json_put_text(message, "user", row->name);
    json_put_int(message, "since", since_s);
    json_put_int(message, "until", until_s);
    json_object_set_new(
        message, "url",
        json_sprintf("%s/#/ledger?from=%" PRId64 "&to=%" PRId64, weekly->url, since_s, until_s));
    put_amounts(message, &row->amounts);
    json_put_text(message, "currency", writing->hub->settings->prices.currency);
    put_remedy(message, remedies_best(&reader->remedies));
    json_put_array(message, "subjects");
    return message;
}

static void add_job(json_t *message, const struct ledger_job *job)
{
    json_t *subjects = json_at(message, "subjects");
    json_t *item;

    if (json_array_size(subjects) >= JOBS_SHOWN || !seconds_of(job->amounts.lost_ms))
        return;
    item = json_append_object(subjects);
    json_object_set_new(item, "job",
                        job->family ? json_sprintf("%" PRId64, job->family)
                                    : json_text(name_of_job(&job->job).text));
    json_put_text(item, "run", job->family ? NULL : name_of_run(&job->job).text);
    json_put_text(item, "name", job->job.name);
    json_put_text(item, "user", job->job.user);
    json_put_text(item, "account", job->job.account);
    put_amounts(item, &job->amounts);
}

void weekly_write(struct weekly *weekly, struct hub *hub, struct letters *letters)
{
    static const struct caller admin = { .role = ROLE_ADMIN, .uid = -1 };
    struct writing writing = { weekly, .hub = hub };
    const size_t first = letters->count;
    struct ledger ledger;

    weekly->source.visit_run = take_run;
    weekly->source.context = &writing;
    ledger_draw_up(&ledger, hub, &weekly->source, &admin, LEDGER_BY_USER, weekly->span);
    ledger_sort(&ledger);
    vec_each (row, &ledger.rows) {
        struct reader *reader = map_get(&writing.readers, (*row)->name);

        if (!reader)
            continue;
        reader->message = start_message(&writing, *row, reader);
        *vec_push(letters) = (struct letter){ xstrdup(CHANNEL_OWNER), xstrdup((*row)->name),
                                              xstrdup(reader->mail_user), reader->message };
    }
    vec_each (job, &ledger.jobs) {
        const struct reader *reader = map_get(&writing.readers, (*job)->job.user);

        if (reader && reader->message)
            add_job(reader->message, *job);
    }
    for (size_t i = first; i < letters->count; i++)
        weekly_word(letters->items[i].message);
    ledger_free(&ledger);
    map_free(&writing.readers, destroy_reader);
}

const char *weekly_why_withheld(const struct digest_settings *settings, const struct letter *letter)
{
    if (text_list_has(settings->exempt_users, letter->user))
        return "the user is left out by the settings";
    if (json_int_at(letter->message, "lost_seconds") * SECOND_MS < settings->min_lost_ms)
        return "too little was lost";
    return NULL;
}
