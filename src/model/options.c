#include "model/options.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "model/completion.h"

/* getopt's code for the first flag that has no letter. */
#define FIRST_CODE 256

/* What follows the dash of a negative number, which is an operand. */
#define NUMBER_STARTS "0123456789."

static const struct option_spec common[] = {
    { "config", 0, "FILE", NULL, "read settings from FILE, not " SETTINGS_DEFAULT_PATH },
    { "help", 'h', NULL, NULL, "show this help" },
    { "version", 0, NULL, NULL, "show the version" },
    { 0 },
};

static void add_table(struct option_list *all, const struct option_spec *table)
{
    for (; table && table->name; table++)
        *vec_push(all) = table;
}

struct option_list options_of(const struct command_spec *spec)
{
    struct option_list all = { 0 };

    for (size_t i = 0; i < COUNT_OF(spec->options); i++)
        add_table(&all, spec->options[i]);
    add_table(&all, common);
    return all;
}

static void print_help(const struct command_spec *spec, const struct option_list *all)
{
    printf("Usage: %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", spec->name, spec->operands ? " " : "",
           spec->operands ? spec->operands : "", spec->summary);
    vec_each (item, all) {
        const struct option_spec *option = *item;
        char flag[64];

        snprintf(flag, sizeof(flag), "--%s %s", option->name,
                 option->argument ? option->argument : "");
        if (option->letter)
            printf("  -%c, %-20s %s\n", option->letter, flag, option->help);
        else
            printf("      %-20s %s\n", flag, option->help);
    }
    if (spec->examples)
        printf("\nExamples:\n%s", spec->examples);
}

int options_misuse(const struct command_spec *spec, const char *format, ...)
{
    char message[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    log_line("%s", message);
    fprintf(stderr, "Try '%s --help'.\n", spec->name);
    return EXIT_USAGE;
}

static int code_of(const struct option_list *all, size_t at)
{
    return all->items[at]->letter ? all->items[at]->letter : FIRST_CODE + (int)at;
}

/* word is the one in which getopt met a flag that it does not know. */
static int refuse_flag(const struct command_spec *spec, const struct option_list *all,
                       const char *word)
{
    const bool is_long = word[1] == '-';
    char *typed = xstrndup(word, strcspn(word, "="));
    struct strings known = { 0 };
    struct buf hint = { 0 };

    vec_each (option, all)
        *vec_push(&known) = xasprintf("--%s", (*option)->name);
    nearest_suggest(&hint, typed, &known);
    if (is_long && optopt)
        options_misuse(spec, "%s takes no value", typed);
    else if (is_long || hint.length)
        options_misuse(spec, "unknown option %s%s", typed, buf_text(&hint));
    else
        options_misuse(spec, "unknown option -%c", optopt);
    buf_free(&hint);
    strings_free(&known);
    free(typed);
    return EXIT_USAGE;
}

static int read_flags(struct options *options, const struct command_spec *spec,
                      const struct option_list *all, int argc, char **argv)
{
    struct option *longs = xcalloc(all->count + 1, sizeof(*longs));
    struct buf letters = { 0 };
    int status = OPTIONS_GO_ON;
    int code;

    buf_puts(&letters, spec->operands_end_options ? "+:" : "-:");
    for (const char *start = NUMBER_STARTS; *start; start++)
        buf_printf(&letters, "%c::", *start);
    for (size_t i = 0; i < all->count; i++) {
        const struct option_spec *option = all->items[i];

        longs[i] = (struct option){ option->name, option->argument != NULL, NULL, code_of(all, i) };
        if (option->letter)
            buf_printf(&letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
    optind = 0;
    for (int at = 1; status == OPTIONS_GO_ON &&
                     (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;
         at = optind) {
        if (code == 1)
            strings_add(&options->operands, optarg);
        else if (code < FIRST_CODE && strchr(NUMBER_STARTS, code))
            strings_add(&options->operands, argv[optind - 1]);
        else if (code == ':')
            status = options_misuse(spec, "%s needs a value", argv[optind - 1]);
        else if (code == '?')
            status = refuse_flag(spec, all, argv[at]);
        for (size_t i = 0; i < all->count; i++) {
            if (code == code_of(all, i))
                *vec_push(&options->given) =
                    (struct given_option){ all->items[i], optarg ? optarg : "" };
        }
    }
    for (; optind < argc; optind++)
        strings_add(&options->operands, argv[optind]);
    buf_free(&letters);
    free(longs);
    return status;
}

int options_apply_settings(struct options *options, const struct command_spec *spec)
{
    struct error err;

    if (settings_load(&options->settings, options_get(options, "config"), &err) < 0) {
        log_line("%s", err.message);
        return EXIT_FAILURE;
    }
    vec_each (given, &options->given) {
        const char *value = given->spec->argument ? given->value : "yes";

        if (given->spec->setting &&
            settings_set(&options->settings, given->spec->setting, value, &err) < 0)
            return options_misuse(spec, "--%s: %s", given->spec->name, err.message);
    }
    /* A flag wins over the environment. */
    if (options_get(options, "token-file"))
        xreplace(&options->settings.client.token, "");
    return OPTIONS_GO_ON;
}

static int complete(const struct command_spec *spec, int count, char **words)
{
    struct completion completion = { 0 };

    completion_read(&completion, spec, count, words);
    completion_finish(&completion);
    return EXIT_SUCCESS;
}

int options_parse(struct options *options, const struct command_spec *spec, int argc, char **argv)
{
    struct option_list all;
    int status;

    *options = (struct options){ 0 };
    if (argc > 2 && text_equal(argv[1], COMPLETION_FLAG))
        return complete(spec, argc - 2, argv + 2);
    all = options_of(spec);
    status = read_flags(options, spec, &all, argc, argv);
    if (status == OPTIONS_GO_ON) {
        status = EXIT_SUCCESS;
        if (options_get(options, "help"))
            print_help(spec, &all);
        else if (options_get(options, "version"))
            puts("sweat " SWEAT_VERSION);
        else if (options->operands.count && !spec->operands)
            status = options_misuse(spec, "unexpected argument '%s'", options->operands.items[0]);
        else
            status = options_apply_settings(options, spec);
    }
    vec_free(&all);
    return status;
}

const char *options_get(const struct options *options, const char *name)
{
    const char *value = NULL;

    vec_each (given, &options->given) {
        if (text_equal(given->spec->name, name))
            value = given->value;
    }
    return value;
}

void options_join(const struct options *options, const char *name, struct buf *out)
{
    vec_each (given, &options->given) {
        if (text_equal(given->spec->name, name))
            buf_join(out, ",", given->value);
    }
}

void options_free(struct options *options)
{
    settings_free(&options->settings);
    strings_free(&options->operands);
    vec_free(&options->given);
}
