#include "cli/run_report.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/explain.h"
#include "cli/run_files.h"
#include "cli/run_frames.h"
#include "cli/run_slurm.h"
#include "cli/run_steps.h"
#include "model/hostlist.h"
#include "report/print.h"
#include "report/report.h"

/* The early report starts this long before the end, and earlier by the time that it will take. */
#define LEAD_MS (15 * SECOND_MS)
#define FRAMES_PER_MS 2

#define FLUSH_MS 1500
#define PEER_WAIT_MS (6 * SECOND_MS)
#define PEER_SILENCE_MS (3 * WINDOW_MS)
#define MOST_NOTES 8

struct run_report {
    const struct run_place *place;
    const struct options *options;
    const char *base, *path;
    pid_t session;
    int stop_flag;
    pthread_t thread;
    bool is_running;
    struct run_steps steps;
    struct error trouble; /* why other nodes may be missing */

    pthread_mutex_t lock; /* for the thread's changes to the rest */
    struct job job;
    int64_t end_s;
    bool is_urgent;
};

/* Every node's recording, as it stands. */
struct survey {
    struct strings paths, notes;
    size_t missing, unfinished;
    int64_t latest_ms; /* of those that are unfinished */
};

static void add_note(struct survey *survey, const char *node, const char *message)
{
    if (survey->notes.count < MOST_NOTES)
        *vec_push(&survey->notes) = xasprintf("%s: %s", node, message);
}

static void add_file(struct survey *survey, const char *path, const struct frame *last)
{
    strings_add(&survey->paths, path);
    vec_each (health, &last->health) {
        if (text_equal(health->source, RUN_SOURCE))
            add_note(survey, last->node, health->message);
    }
}

static struct survey take_survey(const struct run_report *report)
{
    const struct run_place *place = report->place;
    struct survey survey = { 0 };
    struct strings nodes = { 0 };
    struct frame last = { 0 };
    struct error ignored;

    run_files_read_last(report->path, &last);
    add_file(&survey, report->path, &last);
    hostlist_expand(report->job.nodes, &nodes, &ignored);
    vec_each (node, &nodes) {
        char *path;

        if (!place->is_elsewhere && text_equal(*node, place->node))
            continue;
        path = run_files_find(report->base, place->id, *node);
        if (path && run_files_read_last(path, &last) && last.job &&
            frame_span(&last).to_ms >= report->job.start_s * SECOND_MS) {
            add_file(&survey, path, &last);
            survey.unfinished += job_is_active(last.job);
            if (job_is_active(last.job))
                survey.latest_ms = max64(survey.latest_ms, frame_span(&last).to_ms);
        } else {
            survey.missing++;
        }
        free(path);
    }
    frame_free(&last);
    strings_free(&nodes);
    return survey;
}

static void free_survey(struct survey *survey)
{
    strings_free(&survey->paths);
    strings_free(&survey->notes);
}

static bool has_note(const json_t *result, const char *text)
{
    const json_t *note;
    size_t i;

    json_array_foreach (json_at(result, "notes"), i, note) {
        if (strstr(json_string_value(note), text))
            return true;
    }
    return false;
}

static void print_result(const json_t *result, bool as_json)
{
    struct buf line = { 0 };
    const json_t *warning;
    size_t i;

    if (as_json) {
        json_write(&line, result, JSON_COMPACT);
        buf_putc(&line, '\n');
        file_write_all(STDOUT_FILENO, line.data, line.length);
        buf_free(&line);
        return;
    }
    json_array_foreach (json_at(result, "warnings"), i, warning)
        log_line("%s", json_string_value(warning));
    print_report(result);
    fflush(stdout);
}

static void print(const struct run_report *report, struct survey *survey)
{
    struct error err;
    json_t *result = explain_files(&survey->paths, &(struct input_options){ 0 },
                                   &report->options->settings.rules, &err);

    if (*report->trouble.message && (survey->missing || !report->job.node_count))
        add_note(survey, "Not every node is recorded", report->trouble.message);
    vec_each (note, &survey->notes) {
        if (!result)
            log_line("%s", *note);
        else if (!has_note(result, *note))
            report_note(result, "%s.", *note);
    }
    if (result)
        print_result(result, options_get(report->options, "json"));
    else
        log_line("no report: %s", err.message);
    json_decref(result);
}

/* False if the command ends first. */
static bool wait_until(const struct run_report *report, int64_t time_ms)
{
    while (!flag_wait(report->stop_flag, min64(time_ms - clock_now_ms(), MINUTE_MS))) {
        if (clock_now_ms() >= time_ms)
            return true;
    }
    return false;
}

/* It asks ever less often, since a job may wait for days. */
static bool find_job(struct run_report *report)
{
    const int64_t began_ms = clock_steady_ms();
    struct error err = { "Slurm did not show it running in time" };
    struct job job;
    int found = 0;

    job_copy(&job, &report->job);
    while (!found &&
           !flag_wait(report->stop_flag,
                      min64(2 * SECOND_MS + (clock_steady_ms() - began_ms) / 10, 30 * SECOND_MS)))
        found = run_slurm_find_job(report->session, report->stop_flag, &job, &err);
    if (found > 0) {
        pthread_mutex_lock(&report->lock);
        report->job.job_id = job.job_id;
        report->job.node_count = job.node_count;
        report->job.start_s = clock_now_ms() / SECOND_MS;
        xreplace(&report->job.nodes, job.nodes);
        pthread_mutex_unlock(&report->lock);
    } else {
        error_format(&report->trouble,
                     "srun's job was not found (%s); write 'srun ... sweat run -- COMMAND'",
                     err.message);
    }
    job_free(&job);
    return found > 0;
}

static bool start_steps(struct run_report *report)
{
    const struct run_place *place = report->place;
    const struct run_steps_plan plan = {
        &report->job, place->is_elsewhere ? "" : place->node, place->id,
        report->base, options_get(report->options, "config"), report->stop_flag
    };

    if (!report->job.job_id && !find_job(report))
        return false;
    run_steps_start(&report->steps, &plan, &report->trouble);
    return true;
}

static bool ask_end(struct run_report *report)
{
    int64_t end_s, limit_s;
    struct error ignored;

    if (run_slurm_ask_end(report->job.job_id, report->stop_flag, &end_s, &limit_s, &ignored) < 0)
        return false;
    pthread_mutex_lock(&report->lock);
    report->end_s = end_s;
    report->job.time_limit_s = limit_s;
    pthread_mutex_unlock(&report->lock);
    return true;
}

static int64_t early_ms(const struct run_report *report)
{
    const int64_t frames = (report->end_s - report->job.start_s) * SECOND_MS / WINDOW_MS;

    return report->end_s * SECOND_MS - LEAD_MS - frames * report->job.node_count / FRAMES_PER_MS;
}

static void *watch(void *context)
{
    struct run_report *report = context;
    struct survey survey;

    if (report->place->role == ROLE_LAUNCHER && !start_steps(report))
        return NULL;
    for (int64_t pause_ms = 5 * SECOND_MS; !report->end_s && !ask_end(report); pause_ms *= 2) {
        if (flag_wait(report->stop_flag, min64(pause_ms, HOUR_MS)) || pause_ms > DAY_MS)
            return NULL;
    }
    /* The limit may have been raised meanwhile, or the job suspended. */
    do {
        if (!report->end_s || !wait_until(report, early_ms(report)))
            return NULL;
        ask_end(report);
    } while (!report->end_s || early_ms(report) > clock_now_ms());
    pthread_mutex_lock(&report->lock);
    report->is_urgent = true;
    pthread_mutex_unlock(&report->lock);
    if (flag_wait(report->stop_flag, FLUSH_MS))
        return NULL;
    log_line("the job's time is up in %s; this is the report so far",
             clock_duration_label(max64(report->end_s - clock_now_ms() / SECOND_MS, 0)).text);
    survey = take_survey(report);
    print(report, &survey);
    free_survey(&survey);
    return NULL;
}

struct run_report *run_report_start(const struct run_place *place, const struct options *options,
                                    const char *base, const char *path, pid_t session)
{
    struct run_report *report = xcalloc(1, sizeof(*report));

    *report =
        (struct run_report){ place, options, base, path, session, .stop_flag = flag_create() };
    pthread_mutex_init(&report->lock, NULL);
    job_copy(&report->job, &place->job);
    report->end_s = place->job.job_id ? run_variable_number("SLURM_JOB_END_TIME") : 0;
    report->is_running = place->job.job_id || place->role == ROLE_LAUNCHER;
    if (report->is_running)
        report->thread = thread_start(watch, report);
    return report;
}

bool run_report_update(struct run_report *report, struct job *job)
{
    bool is_urgent;

    pthread_mutex_lock(&report->lock);
    job->job_id = report->job.job_id;
    job->node_count = report->job.node_count;
    job->start_s = report->job.start_s;
    job->time_limit_s = report->job.time_limit_s;
    xreplace(&job->nodes, report->job.nodes);
    is_urgent = report->is_urgent;
    pthread_mutex_unlock(&report->lock);
    return is_urgent;
}

bool run_report_is_overdue(struct run_report *report)
{
    bool is_overdue;

    pthread_mutex_lock(&report->lock);
    is_overdue = report->end_s && clock_now_ms() >= report->end_s * SECOND_MS;
    pthread_mutex_unlock(&report->lock);
    return is_overdue;
}

void run_report_end(struct run_report *report)
{
    flag_raise(report->stop_flag);
    if (report->is_running)
        pthread_join(report->thread, NULL);
    report->is_running = false;
    run_steps_end(&report->steps);
}

void run_report_print(struct run_report *report, bool is_patient, int alive_fd)
{
    int64_t deadline_ms = clock_steady_ms() + PEER_WAIT_MS;
    struct survey survey;

    if (report->place->role == ROLE_LAUNCHER) {
        run_steps_close(&report->steps, &report->trouble);
        deadline_ms = 0;
    }
    for (int64_t pause_ms = 100;; pause_ms = min64(pause_ms * 3 / 2, 5 * SECOND_MS)) {
        survey = take_survey(report);
        if ((!survey.missing && !survey.unfinished) ||
            (clock_steady_ms() >= deadline_ms &&
             !(is_patient && clock_now_ms() - survey.latest_ms < PEER_SILENCE_MS)))
            break;
        free_survey(&survey);
        send(alive_fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        clock_sleep_ms(pause_ms);
    }
    if (report->place->role == ROLE_LAUNCHER && survey.paths.count > 1)
        log_line("other nodes were recorded to %s%s", survey.paths.items[1],
                 survey.paths.count > 2 ? " and so on" : "");
    if (survey.unfinished)
        add_note(&survey, "Some recordings had not ended", "'sweat explain' may show more later");
    print(report, &survey);
    free_survey(&survey);
}

void run_report_close(struct run_report *report)
{
    if (!report)
        return;
    run_report_end(report);
    run_steps_close(&report->steps, &report->trouble);
    pthread_mutex_destroy(&report->lock);
    close(report->stop_flag);
    job_free(&report->job);
    free(report);
}
