/* Command lines: one table gives a command its flags, its --help and its link to the settings. */
#pragma once

#include "base/vec.h"
#include "model/settings.h"

#define EXIT_USAGE 2

struct option_spec {
    const char *name;     /* NULL ends a table */
    char letter;          /* or 0 */
    const char *argument; /* its name in the help; NULL for a switch */
    const char *setting;  /* the "section.key" that it overrides or turns on, or NULL */
    const char *help;
};

struct option_list {
    VEC_MEMBERS(const struct option_spec *);
};

struct command_spec {
    const char *name; /* as it is typed: "sweat job" */
    const char *operands;
    const char *summary;
    const struct option_spec *options[3]; /* tables; --config, --help and --version are added */
    const char *examples;
    bool operands_end_options; /* they are another command, with flags of its own */
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

struct options {
    struct settings settings;
    struct strings operands;
    struct {
        VEC_MEMBERS(struct given_option);
    } given;
};

#define OPTIONS_GO_ON (-1)

/* All of a command's flags. Free it with vec_free. */
struct option_list options_of(const struct command_spec *spec);

/* Reads the command line and the settings. Returns OPTIONS_GO_ON, or the status to exit with once
 * it has printed the help, the version, completions or an error. Free options either way. */
int options_parse(struct options *options, const struct command_spec *spec, int argc, char **argv);

/* Its last step: reads the settings, and lays the given flags over them. */
int options_apply_settings(struct options *options, const struct command_spec *spec);

/* The flag's last value, "" for a switch, or NULL if it was not given. */
const char *options_get(const struct options *options, const char *name);

/* Appends every value that the flag was given, joined by commas. */
void options_join(const struct options *options, const char *name, struct buf *out);

/* Prints the message and where to find help. Returns EXIT_USAGE. */
int options_misuse(const struct command_spec *spec, const char *format, ...) PRINTF_LIKE(2, 3);
void options_free(struct options *options);
