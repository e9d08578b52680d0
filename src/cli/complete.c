/* sweat completion, and the values of flags and operands. */
#include "cli/complete.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "diagnose/finding.h"
#include "lib/sweat.h"
#include "model/alert_rule.h"
#include "model/choices.h"
#include "model/event.h"
#include "model/meaning.h"
#include "model/metric.h"
#include "model/state.h"
#include "outlook/cluster.h"
#include "outlook/offer.h"

static void offer_metrics(struct completion *completion)
{
    metric_each (metric)
        completion_offer(completion, metric_info(metric)->name, metric_info(metric)->description);
}

static void offer_signals(struct completion *completion)
{
    const struct sweat_signal_info *info;

    for (int i = 0; (info = sweat_signal_at(i)); i++) {
        completion_offer(completion, info->name, NULL);
        if (info->alias)
            completion_offer(completion, info->alias, NULL);
    }
}

static void offer_job_states(struct completion *completion)
{
    for (size_t i = 0; job_state_at(i); i++) {
        char *name = xstrdup(job_state_at(i));

        for (char *at = name; *at; at++)
            *at = (char)tolower(*at);
        completion_offer(completion, name, NULL);
        free(name);
    }
}

static void offer_verdicts(struct completion *completion)
{
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (state != STATE_FREE)
            completion_offer(completion, state_name(state), NULL);
    }
}

static void offer_finding_kinds(struct completion *completion)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        completion_offer(completion, finding_kind_name(kind), NULL);
}

static void offer_event_kinds(struct completion *completion)
{
    for (int kind = EVENT_XID; kind < EVENT_KIND_END; kind++)
        completion_offer(completion, event_kind_name(kind), NULL);
}

static void offer_causes(struct completion *completion)
{
    for (enum cause cause = CAUSE_UNKNOWN; cause <= CAUSE_SYSTEM; cause++)
        completion_offer(completion, cause ? meaning_cause_name(cause) : "unknown", NULL);
}

static void offer_roles(struct completion *completion)
{
    for (enum role role = ROLE_AGENT; role <= ROLE_ADMIN; role++)
        completion_offer(completion, role_name(role), NULL);
}

static void offer_periods(struct completion *completion)
{
    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        char seconds[24];

        snprintf(seconds, sizeof(seconds), "%" PRId64, period_ms(period) / SECOND_MS);
        completion_offer(completion, seconds, NULL);
    }
}

/* First the kind, and after its colon the names. */
static void offer_targets(struct completion *completion)
{
    if (text_skip(&completion->stem, "partition:"))
        complete_look_up(completion, LOOKUP_PARTITIONS);
    else if (text_skip(&completion->stem, "node:"))
        complete_look_up(completion, LOOKUP_NODES);
    else if (text_skip(&completion->stem, "account:"))
        complete_look_up(completion, LOOKUP_ACCOUNTS);
    else if (text_skip(&completion->stem, "job:"))
        complete_look_up(completion, LOOKUP_JOBS);
    else
        completion_offer_list(completion, "cluster, partition:, node:, account:, user:, job:");
}

/* The first that fits is taken. Those without a command hold for any that is yet to come. */
static const struct rule {
    const char *command; /* how its name starts */
    const char *subject; /* a flag's name, or an argument's; or several, joined by commas */
    const char *choices;
    void (*offer)(struct completion *completion);
    enum lookup lookup;
} rules[] = {
    { "sweat jobs", "sort", .choices = CHOICES_JOB_SORT },
    { "sweat jobs", "state", .offer = offer_job_states },
    { "sweat ledger", "by", .choices = CHOICES_LEDGER_BY },
    { "sweat query", "by", .choices = CHOICES_QUERY_BY },
    { "sweat query", "stat", .choices = CHOICES_QUERY_STAT },
    { "sweat query", "period", .offer = offer_periods },
    { "sweat export", "by", .choices = CHOICES_QUERY_BY },
    { "sweat export", "period", .offer = offer_periods },
    { "sweat export", "metric", .offer = offer_metrics },
    { "sweat cluster", "part", .choices = CLUSTER_PART_NAMES },
    { "sweat cluster", "jobs", .choices = OFFER_JOBS },
    { "sweat cluster", "unit", .choices = VACANCY_UNITS },
    { "sweat findings", "kind", .offer = offer_finding_kinds },
    { "sweat events", "kind", .offer = offer_event_kinds },
    { "sweat events", "cause", .offer = offer_causes },
    { "sweat signal", "NAME", .offer = offer_signals },
    { "sweat signal", "DOMAIN", .choices = "board, gpu" },
    { "sweat alert", "severity", .choices = SEVERITY_NAMES },
    { "sweat alert", "per", .choices = "gpu, node, job" },
    { "sweat alert history", "status", .choices = "firing, resolved" },
    { "sweat alert deliveries", "status", .choices = "waiting, sent, failed" },
    { "sweat alert", "CHANNEL", .choices = "mail:, mail:owner, webhook:, slack:, alertmanager:" },
    { "sweat alert", "TARGET", .offer = offer_targets },
    { "sweat alert add", "NAME", .choices = "" },
    { "sweat alert", "NAME", .lookup = LOOKUP_RULES },
    { "sweat node", "NAME", .lookup = LOOKUP_NODES },
    { "sweat web", "VIEW", .choices = CHOICES_VIEW },
    { "", "verdict", .offer = offer_verdicts },
    { "", "ROLE", .offer = offer_roles },
    { "", "METRIC", .offer = offer_metrics },
    { "", "JOB,job,compare", .lookup = LOOKUP_JOBS },
    { "sweat job", "ID", .lookup = LOOKUP_JOBS },
    { "", "NODE,NODES,node", .lookup = LOOKUP_NODES },
    { "", "PARTITION,partition", .lookup = LOOKUP_PARTITIONS },
    { "", "ACCOUNT,account", .lookup = LOOKUP_ACCOUNTS },
};

static bool fits(const struct rule *rule, const struct completion *completion, const char *name)
{
    return text_skip(&name, rule->command) &&
           (text_list_has(rule->subject, completion->argument) ||
            (completion->flag && text_list_has(rule->subject, completion->flag->name)));
}

void complete_value(struct completion *completion, const struct command_spec *spec)
{
    const struct rule *rule = rules;

    while (rule < rules + COUNT_OF(rules) && !fits(rule, completion, spec->name))
        rule++;
    if (!*completion->argument || rule == rules + COUNT_OF(rules))
        return;
    if (rule->choices)
        completion_offer_list(completion, rule->choices);
    else if (rule->offer)
        rule->offer(completion);
    else
        complete_look_up(completion, rule->lookup);
}

static int run_completion(struct options *options, const struct command_spec *spec)
{
    const char *shell = options->operands.items[0];

    if (!text_list_has("bash,zsh", shell))
        return options_misuse(spec, "there is completion for bash and zsh, not for '%s'", shell);
    fputs(text_equal(shell, "bash") ? complete_bash_script : complete_zsh_script, stdout);
    return EXIT_SUCCESS;
}

const struct cli_command completion_command = {
    .spec = { .name = "sweat completion",
              .operands = "bash|zsh",
              .summary = "Print the script with which a shell completes sweat's words.",
              .examples =
                  "  eval \"$(sweat completion bash)\"      in ~/.bashrc\n"
                  "  eval \"$(sweat completion zsh)\"       in ~/.zshrc, after compinit\n" },
    .operand_count = 1,
    .run = run_completion,
};
