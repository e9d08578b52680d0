/* Answers the shells' completion scripts. They run `PROGRAM --complete WORD...`, whose last word is
 * the one being typed. The answer is a line that says "words", "files", "folders" or "commands".
 * After "words" comes a line for each: the whole word, and perhaps a tab and what it means. */
#pragma once

#include "model/options.h"

#define COMPLETION_FLAG "--complete"

/* Start it zeroed. It borrows the words. */
struct completion {
    const char *word; /* being typed */
    const char *stem; /* its end, after "--flag=" or a list's last comma */

    /* What the stem is: a flag's value or an operand. argument is its name in the help, such as
     * "NODES"; empty once there is nothing more to offer. */
    const struct option_spec *flag;
    char argument[64];

    struct options before; /* the flags and operands before it; without settings */
    const char *kind;
    struct buf lines;
};

/* Reads the words after a command's name, of which there is at least one. It offers all that the
 * command's table can tell: flags, choices that are written as a|b, files and folders. */
void completion_read(struct completion *completion, const struct command_spec *spec, int count,
                     char **words);

/* Passes over what does not start with the stem, and what a shell would take for more than a word.
 * meaning may be NULL. */
void completion_offer(struct completion *completion, const char *text, const char *meaning);

/* Each item of a list that is joined by commas or bars. */
void completion_offer_list(struct completion *completion, const char *list);

/* Prints the answer, and frees the rest. */
void completion_finish(struct completion *completion);
