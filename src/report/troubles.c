#include "report/troubles.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/ailments.h"

static const char *const level_names[] = { NULL, "waste", "warning", "fault" };

static const struct {
    const char *kind, *text;
    enum trouble_level level;
} of_findings[] = {
    { "gpu_lost", "GPU lost", TROUBLE_FAULT },
    { "xid", "Xid", TROUBLE_FAULT },
    { "repeat_offender", "jobs keep failing", TROUBLE_FAULT },
    { "cooling", "cooling", TROUBLE_WARNING },
    { "throttled", "throttled", TROUBLE_WARNING },
    { "straggler", "straggler", TROUBLE_WARNING },
    { "stray_process", "stray process", TROUBLE_WARNING },
    { "stranded_gpus", "stranded GPUs", TROUBLE_WASTE },
};

/* Keeps them in order, and each text once. */
static void add(json_t *troubles, enum trouble_level level, const char *text)
{
    size_t place = 0;
    json_t *trouble;
    size_t i;

    json_array_foreach (troubles, i, trouble) {
        if (text_equal(json_text_at(trouble, "text"), text))
            return;
        for (enum trouble_level same = level; same <= TROUBLE_FAULT; same++)
            place += text_equal(json_text_at(trouble, "level"), level_names[same]);
    }
    trouble = json_object();
    json_put_text(trouble, "level", level_names[level]);
    json_put_text(trouble, "text", text);
    json_array_insert_new(troubles, place, trouble);
}

static void add_owned(json_t *troubles, enum trouble_level level, char *text)
{
    add(troubles, level, text);
    free(text);
}

void troubles_of_agent(const json_t *node, struct strings *troubles)
{
    const json_t *source;
    size_t i;

    json_array_foreach (json_at(node, "agent.sources"), i, source) {
        if (ailments_source_is_at_fault(node, source))
            *vec_push(troubles) =
                xasprintf("%s %s", json_text_at(source, "name"), json_text_at(source, "status"));
    }
    if (json_is_false(json_at(node, "in_slurm")))
        strings_add(troubles, "not in Slurm");
    if (json_int_at(node, "agent.clock_shift"))
        strings_add(troubles, "clock off");
    if (json_is_true(json_at(node, "agent.shared_name")))
        strings_add(troubles, "two agents");
}

static void add_of_agent(json_t *troubles, const json_t *node)
{
    const char *status = json_text_at(node, "agent.status");
    const bool is_off = text_lists_meet(
        json_text_at(node, "state"), "POWERED_DOWN,POWERING_DOWN,POWERING_UP,REBOOT_ISSUED,FUTURE");
    struct strings others = { 0 };

    if (text_equal(status, "silent") && !is_off)
        add(troubles, TROUBLE_WARNING, "agent silent");
    if (text_equal(status, "none") && !is_off && json_int_at(node, "gpu_count"))
        add(troubles, TROUBLE_WARNING, "no agent");
    troubles_of_agent(node, &others);
    vec_each (other, &others)
        add(troubles, TROUBLE_WARNING, *other);
    strings_free(&others);
}

static void add_of_cards(json_t *troubles, const json_t *cards)
{
    const json_t *card;
    size_t i;

    json_array_foreach (cards, i, card) {
        if (*json_text_at(card, "health.text"))
            add(troubles,
                text_equal(json_text_at(card, "health.status"), "failed") ? TROUBLE_FAULT
                                                                          : TROUBLE_WARNING,
                json_text_at(card, "health.text"));
    }
}

static void add_wasted(json_t *troubles, const json_t *node, const char *state)
{
    const int64_t count = json_int_at(json_at(node, "states"), state);

    if (count)
        add_owned(troubles, TROUBLE_WASTE, xasprintf("%" PRId64 " %s", count, state));
}

void troubles_put(json_t *node, const json_t *findings)
{
    json_t *troubles = json_put_array(node, "troubles");

    for (size_t at = 0; at < COUNT_OF(of_findings); at++) {
        for (size_t i = 0; i < json_array_size(findings); i++) {
            if (text_equal(json_text_at(json_array_get(findings, i), "kind"), of_findings[at].kind))
                add(troubles, of_findings[at].level, of_findings[at].text);
        }
    }
    /* A node that is only planned is not missed. */
    if (json_is_true(json_at(node, "down")) &&
        !text_list_has(json_text_at(node, "state"), "FUTURE"))
        add(troubles, TROUBLE_FAULT, "takes no jobs");
    add_of_cards(troubles, json_at(node, "gpus"));
    add_of_cards(troubles, json_at(node, "split_cards"));
    add_of_agent(troubles, node);
    add_wasted(troubles, node, "hung");
    add_wasted(troubles, node, "idle");
}

enum trouble_level troubles_worst(const json_t *node)
{
    const char *name = json_text_at(json_array_get(json_at(node, "troubles"), 0), "level");
    enum trouble_level level = TROUBLE_FAULT;

    while (level > TROUBLE_NONE && !text_equal(name, level_names[level]))
        level--;
    return level;
}
