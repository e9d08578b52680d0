/* Handing a mail to an SMTP server. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/net.h"
#include "base/number.h"
#include "base/text.h"
#include "notify/internal.h"

#define PASSWORD_MAX_BYTES 1024

#define SECURITIES "auto, starttls, implicit, off"

enum security {
    SECURITY_AUTO,
    SECURITY_STARTTLS,
    SECURITY_IMPLICIT,
    SECURITY_OFF,
};

/* The settings, with their defaults worked out. */
struct relay {
    char url[600];
    char from[320];
    enum security security;
    struct buf password;
};

static int parse_server(const char *server, char host[256], int64_t *port, struct error *err)
{
    const bool is_bracketed = *server == '[';
    const size_t length =
        is_bracketed ? strspn(server + 1, "0123456789abcdefABCDEF:.") + 2 : strcspn(server, ":");

    snprintf(host, 256, "%.*s", (int)length, server);
    if ((is_bracketed ? server[length - 1] == ']' : address_is_domain(host)) &&
        (!server[length] ||
         (server[length] == ':' && number_parse(server + length + 1, 1, 65535, port))))
        return 0;
    return error_set(err, "[mail] server: write it as HOST or HOST:PORT");
}

static int read_password(const struct mail_settings *settings, struct buf *password,
                         struct error *err)
{
    if (!*settings->user != !*settings->password_file)
        return error_set(err, "[mail] user and password_file go together");
    if (!*settings->user)
        return 0;
    /* Its name is not quoted: it may be the password itself, by mistake. */
    if (file_read(AT_FDCWD, settings->password_file, PASSWORD_MAX_BYTES, password, err) < 0)
        return error_set(err, "[mail] password_file cannot be read: %s", strerror(errno));
    buf_truncate(password, strcspn(buf_text(password), "\r\n"));
    return password->length ? 0 : error_set(err, "[mail] password_file: its first line is empty");
}

/* Free the password either way. */
static int find_relay(const struct mail_settings *settings, struct relay *relay, struct error *err)
{
    const int security = text_list_position(SECURITIES, settings->tls);
    char ours[256] = "";
    char host[256];
    int64_t port = 0;

    if (parse_server(settings->server, host, &port, err) < 0)
        return -1;
    if (security < 0)
        return error_set(err, "[mail] tls: '%s' is not one of " SECURITIES, settings->tls);
    relay->security = security != SECURITY_AUTO    ? (enum security)security
                      : port == 465                ? SECURITY_IMPLICIT
                      : net_host_is_loopback(host) ? SECURITY_OFF
                                                   : SECURITY_STARTTLS;
    if (relay->security == SECURITY_OFF && *settings->user && !net_host_is_loopback(host))
        return error_set(err, "[mail] tls is off, so the password would cross the network in the "
                              "clear");
    if (!port)
        port = relay->security == SECURITY_IMPLICIT ? 465 : 25;
    gethostname(ours, sizeof(ours) - 1);
    if (!address_is_domain(ours))
        text_copy(ours, sizeof(ours), "localhost");
    /* The path is the name by which we greet the server. */
    snprintf(relay->url, sizeof(relay->url), "smtp%s://%s:%d/%s",
             relay->security == SECURITY_IMPLICIT ? "s" : "", host, (int)port, ours);
    if (*settings->from)
        text_copy(relay->from, sizeof(relay->from), settings->from);
    else
        snprintf(relay->from, sizeof(relay->from), "sweat@%s",
                 *settings->domain ? settings->domain : ours);
    return read_password(settings, &relay->password, err);
}

int mail_check_settings(const struct mail_settings *settings, struct error *err)
{
    struct relay relay = { 0 };
    char program[256];
    const char *lookup = settings->lookup;
    int result;

    if (!*settings->server)
        return *settings->from || *settings->user || *settings->domain || *settings->lookup
                   ? error_set(err, "[mail] has settings, but no server")
                   : 0;
    if (*settings->from && !address_is_valid(settings->from))
        return error_set(err, "[mail] from: write one bare address, such as sweat@example.org");
    if (*settings->domain && !address_is_domain(settings->domain))
        return error_set(err, "[mail] domain: write what follows the @, such as example.org");
    if (*lookup && (!text_word(&lookup, program, sizeof(program)) || *program != '/'))
        return error_set(err, "[mail] lookup: give the program's full path");
    if (*settings->lookup && access(program, X_OK) < 0)
        return error_set(err, "[mail] lookup: cannot run %s: %s", program, strerror(errno));
    if (transfer_check_ca_file(settings->ca_file, err) < 0)
        return error_wrap(err, "[mail] ca_file");
    result = find_relay(settings, &relay, err);
    buf_free(&relay.password);
    return result;
}

struct envelope {
    const struct relay *relay;
    struct curl_slist *recipients;
    struct buf text;
    size_t sent_bytes;
};

static size_t on_read(char *to, size_t size, size_t count, void *context)
{
    struct envelope *envelope = context;
    const size_t length =
        min64((int64_t)(size * count), (int64_t)(envelope->text.length - envelope->sent_bytes));

    memcpy(to, envelope->text.data + envelope->sent_bytes, length);
    envelope->sent_bytes += length;
    return length;
}

static size_t on_reply(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;

    if (size * count > 3 && (*data == '4' || *data == '5')) {
        snprintf(transfer->reply, sizeof(transfer->reply), "%.*s", (int)(size * count), data);
        transfer->reply[strcspn(transfer->reply, "\r\n")] = '\0';
    }
    return transfer_admit(transfer, size * count) ? size * count : 0;
}

/* A server could repeat the password, encoded as it came. So once it has had one, only its numbers
 * are quoted. */
static void quote_reply(struct attempt *attempt, const struct transfer *transfer, const char *what)
{
    const char *reply = transfer->reply;
    size_t length = *attempt->settings->mail.user ? strspn(reply, "0123456789. -") : strlen(reply);

    while (length && (reply[length - 1] == ' ' || (reply[length] && reply[length] != ' ')))
        length--;
    error_format(&attempt->err, "the mail server refused %s: %.*s", what, (int)length, reply);
}

/* Returns whether it was refused before any of the text had gone. */
static bool hand_over(struct attempt *attempt, struct envelope *envelope, bool to_any)
{
    const struct mail_settings *settings = &attempt->settings->mail;
    const struct relay *relay = envelope->relay;
    struct transfer transfer;
    CURLcode code;

    transfer_open(&transfer, attempt, relay->url, settings->ca_file);
    if (relay->security == SECURITY_STARTTLS)
        curl_easy_setopt(transfer.curl, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
    if (*settings->user) {
        curl_easy_setopt(transfer.curl, CURLOPT_USERNAME, settings->user);
        curl_easy_setopt(transfer.curl, CURLOPT_PASSWORD, relay->password.data);
    }
    curl_easy_setopt(transfer.curl, CURLOPT_MAIL_FROM, relay->from);
    curl_easy_setopt(transfer.curl, CURLOPT_MAIL_RCPT, envelope->recipients);
    curl_easy_setopt(transfer.curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, to_any ? 1L : 0L);
    curl_easy_setopt(transfer.curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(transfer.curl, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(transfer.curl, CURLOPT_READDATA, envelope);
    curl_easy_setopt(transfer.curl, CURLOPT_HEADERFUNCTION, on_reply);
    curl_easy_setopt(transfer.curl, CURLOPT_HEADERDATA, &transfer);
    code = transfer_run(&transfer, attempt);
    attempt->is_sent = code == CURLE_OK;
    attempt->is_refused = false;
    if (attempt->is_sent && to_any && *transfer.reply) {
        quote_reply(attempt, &transfer, "some of the addresses");
    } else if (code == CURLE_LOGIN_DENIED && *transfer.reply) {
        quote_reply(attempt, &transfer, "the user and password");
    } else if (*transfer.reply &&
               (code == CURLE_SEND_ERROR || code == CURLE_WEIRD_SERVER_REPLY ||
                code == CURLE_RECV_ERROR || code == CURLE_REMOTE_ACCESS_DENIED)) {
        quote_reply(attempt, &transfer, "it");
        /* 53x asks for TLS or a password, which an admin can mend while the mail waits. */
        attempt->is_refused = transfer.reply[0] == '5' && transfer.reply[1] != '3';
    }
    transfer_close(&transfer);
    return attempt->is_refused && !envelope->sent_bytes;
}

static int find_recipients(struct attempt *attempt, const char *address, struct strings *to)
{
    if (text_equal(address, "owner"))
        return address_find_owner(attempt, to);
    strings_add(to, address);
    return 0;
}

void mail_send(struct attempt *attempt, const char *address)
{
    struct relay relay = { 0 };
    struct envelope envelope = { .relay = &relay };
    struct strings to = { 0 };

    if (find_relay(&attempt->settings->mail, &relay, &attempt->err) == 0 &&
        find_recipients(attempt, address, &to) == 0) {
        vec_each (recipient, &to) {
            envelope.recipients = curl_slist_append(envelope.recipients, *recipient);
            buf_join(&attempt->recipients, ", ", *recipient);
        }
        mail_text(&envelope.text, attempt->delivery, relay.from, &to);
        /* One mistyped address in a list must not cost the others their mail. */
        if (hand_over(attempt, &envelope, false) && to.count > 1)
            hand_over(attempt, &envelope, true);
    }
    curl_slist_free_all(envelope.recipients);
    buf_free(&envelope.text);
    buf_free(&relay.password);
    strings_free(&to);
}
