/* sweat signal session. */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/signal_child.h"
#include "cli/signal_pace.h"
#include "cli/signal_summary.h"

#define INPUT_MAX (1 << 20)

static const struct option_spec flags[] = {
    { "period", 'p', "SECONDS", NULL, "a row this often, until something ends the session (1)" },
    { "time", 't', "SECONDS", NULL, "end after this long; both ends get a row" },
    { "pid", 0, "PID", NULL, "end when this process does" },
    { "no-header", 'n', NULL, NULL, "leave out the line of names" },
    { "delimiter", 'd', "TEXT", NULL, "what parts the cells (,)" },
    { "trace-out", 'o', "FILE", NULL, "write the rows to FILE, not to stdout" },
    { "report-out", 'r', "FILE", NULL, "write statistics to FILE, as YAML; - is stdout" },
    { 0 },
};

struct trace {
    struct signal_request request;
    char name[64];
    int slot, result;
    double value;
    struct error err;
    struct trouble trouble;
    struct signal_summary summary;
};

struct output {
    const char *path; /* "-" for stdout, and NULL for none */
    FILE *file;
};

struct session {
    const char *delimiter;
    struct signal_pace pace;
    struct signal_child child;
    struct output rows, report;
    struct {
        VEC_MEMBERS(struct trace);
    } traces;
};

/* Leaves time_us alone if the flag was not given. */
static bool parse_seconds(const char *text, double least_s, int64_t *time_us)
{
    int64_t duration_ms;
    double seconds;

    if (!text)
        return true;
    if (clock_parse_duration(text, &duration_ms))
        seconds = (double)duration_ms / SECOND_MS;
    else if (!signal_parse_number(text, &seconds))
        return false;
    if (seconds < least_s || seconds * SECOND_MS > CLOCK_MAX_MS)
        return false;
    *time_us = llround(seconds * 1e6);
    return true;
}

/* This and the other steps return OPTIONS_GO_ON, or the exit status. */
static int parse_flags(struct session *session, const struct options *options,
                       const struct command_spec *spec)
{
    const char *period = options_get(options, "period");
    const char *length = options_get(options, "time");
    const char *pid = options_get(options, "pid");
    const char *delimiter = options_get(options, "delimiter");
    const char *rows = options_get(options, "trace-out");
    struct signal_pace *pace = &session->pace;
    int64_t number = 0;

    pace->period_us = 1000000;
    pace->length_us = period || pid ? -1 : 0;
    if (!parse_seconds(period, 0.001, &pace->period_us))
        return options_misuse(spec, "--period: '%s' is not 0.001 seconds or more", period);
    if (!parse_seconds(length, 0, &pace->length_us))
        return options_misuse(spec, "--time: '%s' is not a duration; write 0.5, 90 or 2h", length);
    if (pid && !number_parse(pid, 1, INT32_MAX, &number))
        return options_misuse(spec, "--pid: '%s' is not a process id", pid);
    pace->pid = (pid_t)number;
    if (delimiter && (!*delimiter || strpbrk(delimiter, "0123456789.+-aen\"\r\n")))
        return options_misuse(spec, "--delimiter: '%s' could not be told from a value", delimiter);
    session->delimiter = !delimiter ? "," : text_equal(delimiter, "\\t") ? "\t" : delimiter;
    session->rows.path = rows ? rows : "-";
    session->report.path = options_get(options, "report-out");
    if (rows && session->report.path && text_equal(rows, session->report.path) &&
        !text_list_has("-,/dev/null", rows))
        return options_misuse(spec, "the rows and the report cannot both go to %s", rows);
    return OPTIONS_GO_ON;
}

static int read_requests(struct signal_requests *requests, const struct command_spec *spec)
{
    struct buf text = { 0 };
    struct error err;
    int status = OPTIONS_GO_ON;
    int byte;

    if (isatty(STDIN_FILENO))
        log_line("type NAME DOMAIN INDEX on each line, and then Ctrl-D");
    while (text.length <= INPUT_MAX && (byte = getchar()) != EOF)
        buf_putc(&text, (char)byte);
    if (ferror(stdin))
        status = options_misuse(spec, "cannot read the requests from stdin: %s", strerror(errno));
    else if (text.length > INPUT_MAX)
        status = options_misuse(spec, "stdin holds more than 1 MiB, which is no list of requests");
    else if (signal_parse_lines(&text, requests, &err) < 0)
        status = options_misuse(spec, "%s", err.message);
    buf_free(&text);
    return status;
}

/* Returns 0, or the library's error. */
static int add_trace(struct session *session, struct signal_request request, int index)
{
    struct trace *trace = vec_push(&session->traces);

    request.index = index;
    trace->request = request;
    trace->slot = signal_child_call(&session->child, ACTION_PUSH, &request, NULL);
    if (request.domain == SWEAT_DOMAIN_BOARD)
        text_copy(trace->name, sizeof(trace->name), request.name);
    else
        snprintf(trace->name, sizeof(trace->name), "%s-%s-%d", request.name,
                 signal_domain_name(request.domain), index);
    return trace->slot < 0 ? trace->slot : 0;
}

static int push_requests(struct session *session, const struct signal_requests *requests)
{
    vec_each (request, requests) {
        const bool every = request->index == SIGNAL_EVERY_INDEX;
        int result = add_trace(session, *request, every ? 0 : request->index);
        const int count =
            every && result == 0
                ? signal_child_call(&session->child, ACTION_COUNT_DOMAIN, request, NULL)
                : 1;
        char subject[32];

        for (int index = 1; result == 0 && index < count; index++)
            result = add_trace(session, *request, index);
        snprintf(subject, sizeof(subject), "line %zu", request->line);
        if (result < 0)
            return signal_child_report(&session->child, result, subject);
        signal_child_expect(&session->child, request->info);
    }
    return OPTIONS_GO_ON;
}

static int read_row(struct session *session)
{
    struct signal_child *child = &session->child;

    signal_child_call(child, ACTION_READ_BATCH, NULL, NULL);
    vec_each (trace, &session->traces) {
        const struct signal_request slot = { .index = trace->slot };

        trace->result = signal_child_call(child, ACTION_SAMPLE, &slot, &trace->value);
        trace->err = child->err;
    }
    return child->fd < 0 ? signal_child_report(child, SWEAT_ERROR_FAILED, NULL) : OPTIONS_GO_ON;
}

/* Nobody wants an hour of nan for a signal that needs something installed. */
static int check_first_row(const struct session *session)
{
    vec_each (trace, &session->traces) {
        bool available = false;

        vec_each (other, &session->traces) {
            available = other->request.info == trace->request.info &&
                        other->result != SWEAT_ERROR_UNAVAILABLE;
            if (available)
                break;
        }
        if (!available) {
            log_line("%s: %s", trace->name, trace->err.message);
            return EXIT_FAILURE;
        }
    }
    return OPTIONS_GO_ON;
}

static int open_output(struct output *output)
{
    if (!output->path)
        return OPTIONS_GO_ON;
    output->file = text_equal(output->path, "-") ? stdout : fopen(output->path, "we");
    if (output->file)
        return OPTIONS_GO_ON;
    log_line("cannot write %s: %s", output->path, strerror(errno));
    return EXIT_FAILURE;
}

/* False if something was not written. main checks stdout. */
static bool close_output(const struct output *output)
{
    bool whole;

    if (!output->file || output->file == stdout)
        return true;
    whole = !ferror(output->file);
    if (fclose(output->file) == 0 && whole)
        return true;
    log_line("cannot write %s: %s", output->path, strerror(errno));
    return false;
}

static void print_header(const struct session *session)
{
    vec_each (trace, &session->traces)
        fprintf(session->rows.file, "\"%s\"%s", trace->name,
                trace == vec_last(&session->traces) ? "\n" : session->delimiter);
}

static void print_row(struct session *session)
{
    vec_each (trace, &session->traces)
        log_trouble(&trace->trouble, trace->name, trace->result < 0 ? trace->err.message : NULL);
    vec_each (trace, &session->traces) {
        signal_summary_add(&trace->summary, trace->value);
        fprintf(session->rows.file, "%s%s",
                signal_value_label(trace->request.info, trace->value).text,
                trace == vec_last(&session->traces) ? "\n" : session->delimiter);
    }
}

static void print_report_of(const struct session *session, int64_t first_row_ms,
                            const struct signal_summary *gaps)
{
    signal_summary_print_head(session->report.file, first_row_ms, gaps);
    vec_each (trace, &session->traces) {
        const struct trace *first = session->traces.items;

        /* YAML forbids a key to come twice. */
        while (!text_equal(first->name, trace->name))
            first++;
        if (first == trace)
            signal_summary_print(session->report.file, trace->name, &trace->summary);
    }
}

/* The first row has been read. */
static int record(struct session *session)
{
    const int64_t first_row_ms = clock_now_ms();
    struct signal_summary gaps = { 0 };
    int status = OPTIONS_GO_ON;

    signal_pace_start(&session->pace);
    session->child.grace_ms = 0;
    print_row(session);
    for (int64_t last_us = session->pace.start_us; fflush(session->rows.file) == 0 &&
                                                   !ferror(session->rows.file) &&
                                                   signal_pace_wait(&session->pace);) {
        const int64_t now_us = signal_pace_now_us();

        status = read_row(session);
        if (status != OPTIONS_GO_ON)
            break;
        print_row(session);
        signal_summary_add(&gaps, (double)(now_us - last_us) / 1e6);
        last_us = now_us;
    }
    if (session->report.file)
        print_report_of(session, first_row_ms, &gaps);
    return status == OPTIONS_GO_ON ? EXIT_SUCCESS : status;
}

/* No file is emptied before the requests have proved good. */
static int run_steps(struct session *session, const struct signal_requests *requests, bool header)
{
    int status = push_requests(session, requests);

    if (status == OPTIONS_GO_ON)
        status = read_row(session);
    if (status == OPTIONS_GO_ON)
        status = check_first_row(session);
    if (status == OPTIONS_GO_ON)
        status = open_output(&session->report);
    if (status == OPTIONS_GO_ON)
        status = open_output(&session->rows);
    if (status == OPTIONS_GO_ON && header)
        print_header(session);
    if (status == OPTIONS_GO_ON)
        status = record(session);
    if (!close_output(&session->rows))
        status = EXIT_FAILURE;
    return close_output(&session->report) ? status : EXIT_FAILURE;
}

static int run_session(struct options *options, const struct command_spec *spec)
{
    struct signal_requests requests = { 0 };
    struct session session = { 0 };
    struct error err;
    int status = parse_flags(&session, options, spec);

    if (status != OPTIONS_GO_ON)
        return status;
    status = read_requests(&requests, spec);
    if (signal_pace_open(&session.pace, &err) < 0 && status == OPTIONS_GO_ON) {
        log_line("%s", err.message);
        status = EXIT_FAILURE;
    }
    if (status == OPTIONS_GO_ON) {
        session.child = signal_child_start(&options->settings);
        status = run_steps(&session, &requests, !options_get(options, "no-header"));
        signal_child_stop(&session.child);
    }
    signal_pace_close(&session.pace);
    vec_free(&session.traces);
    vec_free(&requests);
    return status;
}

const struct cli_command signal_session_command = {
    .spec = { .name = "sweat signal session",
              .summary = "Print, as CSV, the signals that stdin names: NAME DOMAIN INDEX on each "
                         "line.",
              .options = { flags },
              .examples =
                  "  echo 'GPU_POWER gpu *' | sweat signal session\n"
                  "  printf 'TIME board 0\\nGPU_CORE_ACTIVITY gpu *\\n' |\n"
                  "      sweat signal session -p 0.5 -t 60\n"
                  "  ./train & sweat signal session --pid $! -o trace.csv -r - <requests\n" },
    .run = run_session,
};
