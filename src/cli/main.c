/* sweat: finds the command that was typed, and runs it. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/complete.h"
#include "cli/run_command.h"
#include "sources/sampler.h"

#define PREFIX "sweat "

static const struct cli_command *const commands[] = {
    &overview_command,
    &jobs_command,
    &job_command,
    &why_command,
    &top_command,
    &web_command,
    &run_command,
    &explain_command,
    &nodes_command,
    &node_command,
    &findings_command,
    &ledger_command,
    &cluster_command,
    &share_command,
    &events_command,
    &query_command,
    &export_command,
    &metrics_command,
    &status_command,
    &doctor_command,
    &stat_command,
    &signal_list_command,
    &signal_info_command,
    &signal_read_command,
    &signal_write_command,
    &signal_session_command,
    &alert_list_command,
    &alert_show_command,
    &alert_add_command,
    &alert_edit_command,
    &alert_rm_command,
    &alert_attach_command,
    &alert_detach_command,
    &alert_silence_command,
    &alert_test_command,
    &alert_history_command,
    &alert_deliveries_command,
    &alert_replay_command,
    &alert_digest_command,
    &reclaim_command,
    &token_add_command,
    &token_list_command,
    &token_rm_command,
    &completion_command,
};

/* Lists the commands whose names start with the given words. Returns how many there are. */
static size_t list_commands(FILE *out, const char *words)
{
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *name = commands[i]->spec.name + strlen(PREFIX);
        const char *rest = name;

        if (!text_skip(&rest, words) || (*words && *rest != ' '))
            continue;
        if (out)
            fprintf(out, "  %-17s %s\n", name, commands[i]->spec.summary);
        count++;
    }
    return count;
}

/* The first is the whole program. */
static const struct group {
    const char *word, *summary, *examples;
} groups[] = {
    { "", "Tells whether a Slurm cluster's GPUs are doing work or only being held.",
      "  sweat\n"
      "  sweat job 4821\n"
      "  sweat run -- python train.py\n" },
    { "alert", "Sets who is told when something is wrong. A rule acts where it is attached.",
      "  sweat alert list\n"
      "  sweat alert add hot --when 'gpu.temperature > 80' --for 5m\n"
      "  sweat alert attach hot partition:gpu --notify mail:ops@example.org\n" },
    { "signal", "Reads and controls this machine's GPUs, by GEOPM's names.",
      "  sweat signal list\n"
      "  sweat signal read GPU_POWER board 0\n" },
    { "token", "Manages the tokens with which people and programs sign in to the hub.",
      "  sweat token add alice\n"
      "  sweat token list\n" },
};

static void print_usage(FILE *out, const char *words)
{
    const struct group *group = groups;
    const char *space = *words ? " " : "";

    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (text_equal(groups[i].word, words))
            group = &groups[i];
    }
    fprintf(out, "Usage: sweat %s%s [OPTION...]\n\n%s\n\nCommands:\n", words,
            *words ? " COMMAND" : "[COMMAND]", group->summary);
    list_commands(out, words);
    fprintf(out, "\n'sweat %s%sCOMMAND --help' gives a command's options.\n\nExamples:\n%s", words,
            space, group->examples);
}

/* How many of the words name the command: 0 if they do not. */
static int words_naming(const struct cli_command *command, int count, char **words)
{
    const char *rest = command->spec.name + strlen(PREFIX);

    for (int used = 0; used < count && text_skip(&rest, words[used]);) {
        used++;
        if (!*rest)
            return used;
        if (!text_skip(&rest, " "))
            break;
    }
    return 0;
}

static int check_line(const struct cli_command *command, const struct options *options)
{
    const struct strings *operands = &options->operands;
    const size_t most = command->operand_count + command->optional_count;

    if (operands->count > most)
        return options_misuse(&command->spec, "unexpected argument '%s'", operands->items[most]);
    if (operands->count < command->operand_count || (operands->count && !*operands->items[0]))
        return options_misuse(&command->spec, "%s is missing", command->spec.operands);
    if (options_get(options, "json") && options_get(options, "csv"))
        return options_misuse(&command->spec, "choose --json or --csv, not both");
    return OPTIONS_GO_ON;
}

static int run(const struct cli_command *command, int argc, char **argv)
{
    struct options options;
    int status = options_parse(&options, &command->spec, argc, argv);

    if (status == OPTIONS_GO_ON)
        status = check_line(command, &options);
    if (status == OPTIONS_GO_ON)
        status = command->run(&options, &command->spec);
    options_free(&options);
    return status;
}

static bool asks_for_help(const char *word)
{
    return text_list_has("--help,-h,help", word);
}

/* Options that say where the hub is may come before the command: they are moved behind it. */
static int count_leading_options(int argc, char **argv)
{
    int at = 1;

    while (at + 1 < argc && strncmp(argv[at], "--", 2) == 0 && !asks_for_help(argv[at]))
        at += strchr(argv[at], '=') || text_list_has("--json,--csv,--direct", argv[at]) ? 1 : 2;
    return at - 1;
}

/* Appends the word that follows group in each command's name, or with no group the first. */
static void list_next_words(const char *group, struct strings *words, struct strings *meanings)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *rest = commands[i]->spec.name + strlen(PREFIX);
        bool is_new = true;
        char word[32];

        if ((*group && !(text_skip(&rest, group) && *rest == ' ')) ||
            !text_word(&rest, word, sizeof(word)))
            continue;
        vec_each (known, words)
            is_new = is_new && !text_equal(*known, word);
        if (is_new)
            strings_add(words, word);
        if (is_new && meanings)
            strings_add(meanings, *rest ? "" : commands[i]->spec.summary);
    }
}

static int refuse_command(const char *group, const char *typed)
{
    const char *space = *group ? " " : "";
    struct strings known = { 0 };
    struct buf hint = { 0 };

    list_next_words(group, &known, NULL);
    strings_add(&known, "help");
    nearest_suggest(&hint, typed, &known);
    log_line("unknown command '%s%s%s'%s", group, space, typed, buf_text(&hint));
    fprintf(stderr, "Try 'sweat %s%s--help'.\n", group, space);
    buf_free(&hint);
    strings_free(&known);
    return EXIT_USAGE;
}

static void offer_next_words(struct completion *completion, const char *group, const char *typed)
{
    struct strings words = { 0 }, meanings = { 0 };

    completion->word = completion->stem = typed;
    list_next_words(group, &words, &meanings);
    for (size_t i = 0; i < words.count; i++)
        completion_offer(completion, words.items[i], meanings.items[i]);
    strings_free(&meanings);
    strings_free(&words);
}

/* argv's last word is the one being typed. */
static int complete(int argc, char **argv)
{
    const int leading = count_leading_options(argc, argv);
    const int skipped = leading + 2 < argc && text_equal(argv[leading + 1], "help");
    const int count = argc - 2 - leading - skipped;
    char **words = argv + 1 + leading + skipped;
    struct completion completion = { 0 };

    for (size_t i = 0; i < COUNT_OF(commands) && !skipped && !completion.word; i++) {
        const int used = words_naming(commands[i], count, words);

        if (!used)
            continue;
        memmove(argv + used, argv, (size_t)(leading + 1) * sizeof(*argv));
        completion_read(&completion, &commands[i]->spec, argc - used - 1, argv + used + 1);
        complete_value(&completion, &commands[i]->spec);
    }
    if (!completion.word && (count < 0 || (count == 0 && *words[0] == '-')))
        completion_read(&completion, &overview_command.spec, argc - 1, argv + 1);
    else if (!completion.word && count <= 1)
        offer_next_words(&completion, count ? words[0] : "", words[count]);
    completion_finish(&completion);
    return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
    const int leading = count_leading_options(argc, argv);
    const int count = argc - 1 - leading;
    char **words = argv + 1 + leading;
    const char *group = count && list_commands(NULL, words[0]) ? words[0] : "";

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const int used = words_naming(commands[i], count, words);

        if (count && text_equal(words[0], "help") &&
            words_naming(commands[i], count - 1, words + 1))
            return run(commands[i], 2, (char *[]){ argv[0], "--help", NULL });
        if (used) {
            memmove(argv + used, argv, (size_t)(leading + 1) * sizeof(*argv));
            return run(commands[i], argc - used, argv + used);
        }
    }
    if (count && text_equal(words[0], "--version")) {
        puts("sweat " SWEAT_VERSION);
        return EXIT_SUCCESS;
    }
    if (count > 1 && text_equal(words[0], "help") && *words[1] != '-') {
        if (!list_commands(NULL, words[1]))
            return refuse_command("", words[1]);
        print_usage(stdout, words[1]);
        return EXIT_SUCCESS;
    }
    if (count > !!*group && asks_for_help(words[!!*group])) {
        print_usage(stdout, group);
        return EXIT_SUCCESS;
    }
    if (!count || *words[0] == '-')
        return run(&overview_command, argc, argv);
    if (count > !!*group && *words[!!*group] != '-')
        return refuse_command(group, words[!!*group]);
    print_usage(stderr, group);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = sampler_run_if_child(argc, argv);

    if (status < 0)
        status = run_command_run_if_witness(argc, argv);
    if (status >= 0)
        return status;
    /* Only for the width of characters: numbers stay as scripts expect them. */
    setlocale(LC_CTYPE, "");
    /* So that results and warnings keep their order when both go to one pipe. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    status = argc > 2 && text_equal(argv[1], COMPLETION_FLAG) ? complete(argc - 1, argv + 1)
                                                              : dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_line("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
