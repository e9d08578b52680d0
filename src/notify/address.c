/* Mail addresses, and finding those of a job's owner. */
#include "base/child.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "notify/internal.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SEPARATORS ",; \t\r\n"
#define MOST_RECIPIENTS 10
#define LOOKUP_MAX_BYTES 4096

/* Without % and !, by which some servers relay, and what others take for a file or a program. */
static bool is_local_part(const char *text, size_t length)
{
    return length && length <= 64 && strspn(text, ALPHANUMERIC "._+-='") == length &&
           !strchr("-.", *text);
}

bool address_is_domain(const char *text)
{
    const size_t length = strlen(text);

    return length && length <= 189 && strspn(text, ALPHANUMERIC ".-_") == length &&
           !strchr("-.", *text) && text[length - 1] != '.' && !strstr(text, "..");
}

bool address_is_valid(const char *text)
{
    const char *at = strchr(text, '@');

    return at && is_local_part(text, at - text) && address_is_domain(at + 1);
}

static void add(struct strings *addresses, const char *address)
{
    vec_each (known, addresses) {
        if (text_equal(*known, address))
            return;
    }
    if (addresses->count < MOST_RECIPIENTS)
        strings_add(addresses, address);
}

static int take_output(void *context, const char *data, size_t length, struct error *err)
{
    struct buf *output = context;

    if (output->length + length > LOOKUP_MAX_BYTES)
        return error_set(err, "it printed more than %d bytes", LOOKUP_MAX_BYTES);
    buf_append(output, data, length);
    return 0;
}

static int run_lookup(struct attempt *attempt, const char *name, struct buf *output)
{
    struct strings words = { 0 };
    struct command command = { .timeout_ms = attempt->settings->alerts.timeout_ms,
                               .stop_flag = attempt->stop_flag,
                               .consume = take_output,
                               .context = output,
                               .without = "SWEAT_TOKEN" };
    struct error cause;
    int result;

    strings_split(&words, attempt->settings->mail.lookup, " \t");
    strings_add(&words, name);
    *vec_push(&words) = NULL;
    command.argv = (const char *const *)words.items;
    result = child_run(&command, &cause);
    /* Users see a delivery's error, and what the command says is not for them. */
    if (result < 0 && !flag_wait(attempt->stop_flag, 0) && !attempt->delivery->attempts)
        log_line("[mail] lookup of %s: %s", name, cause.message);
    if (result < 0)
        error_format(&attempt->err, "the look-up of %s's address failed; the hub's log says why",
                     name);
    buf_free(&command.messages);
    strings_free(&words);
    return result;
}

/* Returns how many addresses the name has, or -1. */
static int add_user(struct attempt *attempt, const char *name, struct strings *addresses)
{
    const struct mail_settings *settings = &attempt->settings->mail;
    struct strings words = { 0 };
    struct buf output = { 0 };
    int count = 0;

    if (*settings->lookup && run_lookup(attempt, name, &output) < 0) {
        buf_free(&output);
        return -1;
    }
    strings_split(&words, buf_text(&output), SEPARATORS);
    /* Some directories' user names are addresses. */
    if (!words.count)
        *vec_push(&words) =
            strchr(name, '@') ? xstrdup(name) : xasprintf("%s@%s", name, settings->domain);
    vec_each (word, &words) {
        if (address_is_valid(*word)) {
            add(addresses, *word);
            count++;
        }
    }
    strings_free(&words);
    buf_free(&output);
    return count;
}

/* What is neither an address nor a name is passed over. */
static int add_mail_user(struct attempt *attempt, struct strings *addresses)
{
    struct strings items = { 0 };
    int result = 0;

    strings_split(&items, attempt->delivery->letter.mail_user, ",;");
    for (size_t i = 0; result >= 0 && i < items.count && i < MOST_RECIPIENTS; i++) {
        char *item = items.items[i] + strspn(items.items[i], " ");
        char *end = item + strlen(item);

        while (end > item && end[-1] == ' ')
            *--end = '\0';
        if (end > item && end[-1] == '>' && strchr(item, '<')) {
            end[-1] = '\0';
            item = strrchr(item, '<') + 1;
        }
        if (address_is_valid(item))
            add(addresses, item);
        else if (is_local_part(item, strlen(item)))
            result = add_user(attempt, item, addresses);
    }
    strings_free(&items);
    return result;
}

int address_find_owner(struct attempt *attempt, struct strings *addresses)
{
    const struct letter *letter = &attempt->delivery->letter;
    const char *user = letter->user;

    /* That is what Slurm has if the job names nobody. */
    if (!text_equal(user, letter->mail_user) && add_mail_user(attempt, addresses) < 0)
        return -1;
    if (!addresses->count && *user && *user != '-' && add_user(attempt, user, addresses) < 0)
        return -1;
    if (addresses->count)
        return 0;
    attempt->is_refused = true;
    if (!*user)
        return error_set(&attempt->err, "the message is about nobody's job");
    return error_set(&attempt->err, "no address is known for %s: %s", user,
                     *attempt->settings->mail.lookup
                         ? "the job's MailUser has none, and [mail] lookup gave none"
                     : *attempt->settings->mail.domain
                         ? "the job's MailUser has none, and the name is not fit for one"
                         : "set the job's --mail-user, or the hub's [mail] domain or lookup");
}
