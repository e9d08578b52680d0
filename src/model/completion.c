#include "model/completion.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

#define PLAIN_SIGNS "_-+.:@/"

static const struct option_spec *find_long(const struct option_list *all, const char *name)
{
    const size_t length = strcspn(name, "=");

    vec_each (option, all) {
        if (strncmp((*option)->name, name, length) == 0 && !(*option)->name[length])
            return *option;
    }
    return NULL;
}

static const struct option_spec *find_letter(const struct option_list *all, char letter)
{
    vec_each (option, all) {
        if ((*option)->letter == letter)
            return *option;
    }
    return NULL;
}

/* The flag in a word that takes a value, or NULL. *value is NULL unless the word has that too. */
static const struct option_spec *find_valued(const struct option_list *all, const char *word,
                                             const char **value)
{
    const struct option_spec *flag;

    *value = NULL;
    if (text_skip(&word, "--")) {
        flag = find_long(all, word);
        *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
        return flag && flag->argument ? flag : NULL;
    }
    for (word++; *word && (flag = find_letter(all, *word)); word++) {
        if (flag->argument) {
            *value = word[1] ? word + 1 : NULL;
            return flag;
        }
    }
    return NULL;
}

/* Returns whether the next word may still be a flag. */
static bool read_before(struct completion *completion, const struct command_spec *spec,
                        const struct option_list *all, int count, char **words)
{
    bool takes_flags = true;

    for (int i = 0; i < count; i++) {
        const char *value = NULL;

        if (completion->flag) {
            value = words[i];
        } else if (takes_flags && text_equal(words[i], "--")) {
            takes_flags = false;
        } else if (takes_flags && words[i][0] == '-' && words[i][1]) {
            completion->flag = find_valued(all, words[i], &value);
        } else {
            strings_add(&completion->before.operands, words[i]);
            takes_flags = takes_flags && !spec->operands_end_options;
        }
        if (completion->flag && value) {
            *vec_push(&completion->before.given) = (struct given_option){ completion->flag, value };
            completion->flag = NULL;
        }
    }
    return takes_flags;
}

static void name_operand(struct completion *completion, const struct command_spec *spec)
{
    const char *usage = spec->operands ? spec->operands : "";
    const size_t position = completion->before.operands.count;
    struct strings names = { 0 };

    text_skip(&usage, "-- ");
    strings_split(&names, usage, " [].");
    if (position < names.count || (names.count && strstr(usage, "...")))
        text_copy(completion->argument, sizeof(completion->argument),
                  position < names.count ? names.items[position] : *vec_last(&names));
    strings_free(&names);
}

static void offer_flags(struct completion *completion, const struct option_list *all)
{
    vec_each (option, all) {
        char flag[64];

        snprintf(flag, sizeof(flag), "--%s", (*option)->name);
        completion_offer(completion, flag, (*option)->help);
    }
}

static void offer_by_argument(struct completion *completion)
{
    const char *argument = completion->argument;

    if (text_list_has("FILE,PATH,ARGUMENT", argument))
        completion->kind = "files";
    else if (text_equal(argument, "DIR"))
        completion->kind = "folders";
    else if (text_equal(argument, "COMMAND"))
        completion->kind = "commands";
    else if (strchr(argument, '|'))
        completion_offer_list(completion, argument);
    else
        return;
    *completion->argument = '\0';
}

void completion_read(struct completion *completion, const struct command_spec *spec, int count,
                     char **words)
{
    struct option_list all = options_of(spec);
    const bool takes_flags = read_before(completion, spec, &all, count - 1, words);
    const char *word = words[count - 1];
    const char *value = word;

    completion->word = completion->stem = word;
    if (!completion->flag && takes_flags && *word == '-') {
        completion->flag = strchr(word, '=') ? find_valued(&all, word, &value) : NULL;
        if (!completion->flag)
            offer_flags(completion, &all);
    } else if (!completion->flag) {
        name_operand(completion, spec);
        if (takes_flags && !*completion->argument)
            offer_flags(completion, &all);
    }
    if (completion->flag && value) {
        text_copy(completion->argument, sizeof(completion->argument), completion->flag->argument);
        completion->stem = strchr(value, ',') ? strrchr(value, ',') + 1 : value;
    }
    offer_by_argument(completion);
    vec_free(&all);
}

static bool is_plain(const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((*at & 0x80) || (!isalnum((unsigned char)*at) && !strchr(PLAIN_SIGNS, *at)))
            return false;
    }
    return *text;
}

void completion_offer(struct completion *completion, const char *text, const char *meaning)
{
    const char *rest = text;

    if (!text_skip(&rest, completion->stem) || !is_plain(text))
        return;
    buf_printf(&completion->lines, "%s%s", completion->word, rest);
    if (meaning && *meaning) {
        buf_putc(&completion->lines, '\t');
        text_escape(&completion->lines, meaning);
    }
    buf_putc(&completion->lines, '\n');
}

void completion_offer_list(struct completion *completion, const char *list)
{
    struct strings items = { 0 };

    strings_split(&items, list, ",| ");
    vec_each (item, &items)
        completion_offer(completion, *item, NULL);
    strings_free(&items);
}

void completion_finish(struct completion *completion)
{
    printf("%s\n%s", completion->kind ? completion->kind : "words", buf_text(&completion->lines));
    buf_free(&completion->lines);
    options_free(&completion->before);
}
