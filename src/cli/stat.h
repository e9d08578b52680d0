/* The parts of `sweat stat`. Live or played back, what is printed comes from a decoded frame and
 * the display that is recorded in it, so that the two cannot differ. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "model/frame.h"
#include "model/options.h"

/* Subsystems are collectl's letters: lower case for the summary, upper case for each device. */
#define STAT_DEFAULT_SUBSYSTEMS "cdng"
#define STAT_ALL_SUBSYSTEMS "cmdnxflgZ"

/* Where a column is shown. */
enum {
    IN_BRIEF = 1,
    IN_SUMMARY = 2,
    IN_DETAIL = 4,
    IN_FULL_DETAIL = 8, /* with --verbose or -P */
};

struct stat_column {
    const char *heading; /* NULL ends a list */
    enum metric metric;
    unsigned places;
    int width, decimals;
    double divisor;    /* 0 for 1 */
    enum metric whole; /* makes it a percentage of this */
    int spare;         /* where a brief line is too long, columns above 0 go, the lowest first */
};

/* A subsystem has one section, or two. */
struct stat_section {
    char letter;         /* lower case; 0 ends the list */
    enum part_kind kind; /* of its devices; 0 for GPUs, and for none */
    const char *title;   /* "DISK" */
    const char *tag;     /* before its columns in a plot: "DSK" */
    const char *prefix;  /* of its metrics' names */
    const char *sources; /* the first is the one that it cannot do without */
    const char *device;  /* their heading; NULL if it has no detail */
    const struct stat_column *columns;
};

extern const struct stat_section stat_sections[];

/* Whether the letters ask for its summary, its detail, or either. */
bool stat_has_summary(const char *letters, const struct stat_section *section);
bool stat_has_detail(const char *letters, const struct stat_section *section);
bool stat_has_either(const char *letters, const struct stat_section *section);

/* One of a section's devices in a frame. */
struct stat_row {
    int subject;
    struct name name;
};

struct stat_rows {
    VEC_MEMBERS(struct stat_row);
};

void stat_find_rows(const struct frame *frame, const struct stat_section *section,
                    struct stat_rows *rows);

/* A metric of a device, or with SUBJECT_NODE of the summary, where GPUs are averaged. NAN if it is
 * unknown. */
double stat_value(const struct frame *frame, int subject, enum metric metric);

/* Likewise in a column's unit. */
double stat_column_value(const struct frame *frame, int subject, const struct stat_column *column);

/* What the command line asks for. Texts are borrowed, and NULL where nothing is asked. */
struct stat_request {
    const char *subsystems; /* as typed: "cdG", "+x-n" */
    const char *imported;   /* the GPUs' letters that --import adds; "" for none */
    bool in_detail;
    const char *style; /* brief, verbose, plot, json or csv */
    const char *options;
    char separator[2];
    int64_t interval_ms, gpu_interval_ms;
    int64_t count; /* 0 for no limit */
};

/* Returns OPTIONS_GO_ON, or the exit status after a message. */
int stat_read_request(const struct options *options, const struct command_spec *spec,
                      struct stat_request *request);

/* Changes a display as the request asks. An empty one starts from the defaults. */
void stat_apply_request(const struct stat_request *request, struct display *display);

/* Start it zeroed. */
struct stat_printer {
    struct buf heading; /* the last one printed */
    int rows_since_heading;
    struct map troubles; /* by source */
};

/* Prints a frame as its display says, and on stderr what has gone wrong with its sources. It may
 * change the display. */
void stat_print(struct stat_printer *printer, struct frame *frame);
void stat_printer_free(struct stat_printer *printer);

/* The styles. Each appends its rows to out, and to heading what must stand above them once. */
void stat_write_text(const struct frame *frame, struct buf *heading, struct buf *out);
void stat_write_plot(const struct frame *frame, struct buf *heading, struct buf *out);
void stat_write_json(const struct frame *frame, struct buf *out);

/* When the frame ends, by strftime, with milliseconds if they are asked for or needed. */
struct label stat_time_label(const struct frame *frame, const char *format);

/* One of the frame's events. The caller owns it. */
json_t *stat_event_json(const struct frame *frame, const struct event *event);

/* These return the exit status. */
int stat_run_live(const struct options *options, const struct stat_request *request);
int stat_play_back(const struct options *options, const struct command_spec *spec,
                   const struct stat_request *request);
