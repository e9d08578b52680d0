/* sweat web. */
#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/net.h"
#include "base/text.h"
#include "base/user.h"
#include "cli/cli.h"
#include "model/choices.h"
#include "model/names.h"
#include "report/print.h"

/* Leaves alone what has a meaning in a view, and what a browser has escaped already. */
static void add_escaped(struct buf *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = text[i];

        if ((byte < 128 && isalnum(byte)) || strchr("/=&%,:+-._", byte))
            buf_putc(out, (char)byte);
        else
            buf_printf(out, "%%%02X", byte);
    }
}

/* Takes a job, a view, or a view's whole URL. The query starts with "&", to follow the login. */
static bool read_view(const char *text, struct buf *path, struct buf *query)
{
    const char *fragment = strchr(text, '#');
    const char *view = fragment ? fragment + 1 : text;
    struct job_ref ref;
    struct error ignored;
    size_t length;
    char *section;
    bool is_known;

    if (job_ref_parse(text, &ref, &ignored) == 0) {
        buf_puts(path, "jobs/");
        http_escape(path, text);
        return true;
    }
    view += strspn(view, "/");
    length = strcspn(view, "?");
    section = xstrndup(view, strcspn(view, "/?"));
    is_known = !*section || text_list_has(CHOICES_VIEW, section);
    if (!text_equal(section, "overview"))
        add_escaped(path, view, length);
    if (view[length]) {
        buf_putc(query, '&');
        add_escaped(query, view + length + 1, strlen(view + length + 1));
    }
    free(section);
    return is_known;
}

/* rest is the link without the hub's address. */
static void advise_tunnel(const char *hub, const char *rest)
{
    CURLU *url = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL, *path = NULL;
    char *user = user_name(geteuid());
    char here[256] = "";

    gethostname(here, sizeof(here) - 1);
    if (!curl_url_set(url, CURLUPART_URL, hub, 0) &&
        !curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
        !curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) &&
        !curl_url_get(url, CURLUPART_PATH, &path, 0)) {
        const bool is_local = net_host_is_loopback(host);

        fprintf(stderr, "\nIf your browser %s, run this there first:\n  ssh -N -L %s:%s:%s %s@%s\n",
                is_local ? "is on another machine" : "cannot reach that address", port, host, port,
                user, here);
        if (!is_local)
            fprintf(stderr, "and open this link instead:\n  %s://localhost:%s%s%s\n", scheme, port,
                    path[1] ? path : "", rest);
    }
    free(user);
    curl_free(path);
    curl_free(port);
    curl_free(host);
    curl_free(scheme);
    curl_url_cleanup(url);
}

static void advise(const json_t *answer, const char *hub, const char *rest)
{
    const char *public = json_text_at(answer, "url");
    const char *user = json_text_at(answer, "user");
    const char *certificate = json_text_at(answer, "certificate");

    log_line("this link works once, within %s, and logs whoever opens it in as %s",
             clock_duration_label(json_int_at(answer, "expires_in")).text,
             *user ? user : "an admin");
    /* Any other address is a proxy's, with a way in and a certificate of its own. */
    if (*public && !text_equal(public, hub))
        return;
    advise_tunnel(hub, rest);
    if (*certificate && !certificate[strspn(certificate, "0123456789abcdef")])
        fprintf(stderr,
                "\nThe hub made its own certificate, so the browser will warn of it. Go on only "
                "if\nit shows this SHA-256 fingerprint:\n  %s\n",
                certificate);
}

static void print_link(const struct options *options, json_t *answer, const char *path,
                       const char *query)
{
    const char *public = json_text_at(answer, "url");
    char *hub = xstrdup(options->settings.client.hub);
    char *rest = xasprintf("/#/%s?login=%s%s", path, json_text_at(answer, "login"), query);
    char *link;

    for (size_t length = strlen(hub); length && hub[length - 1] == '/'; length--)
        hub[length - 1] = '\0';
    link = xasprintf("%s%s", *public ? public : hub, rest);
    json_put_text(answer, "link", link);
    if (!cli_print_data(options, answer, NULL, NULL)) {
        print_line("%s", link);
        advise(answer, hub, rest);
    }
    free(link);
    free(rest);
    free(hub);
}

static int run_web(struct options *options, const struct command_spec *spec)
{
    const char *view = options->operands.count ? options->operands.items[0] : "";
    struct call call = cli_path(options, spec, "login/links", NULL);
    struct buf path = { 0 }, query = { 0 };
    json_t *body = json_object();
    json_t *answer;

    if (!read_view(view, &path, &query))
        call.status = options_misuse(
            spec, "'%s' is not a job or a view; the views are " CHOICES_VIEW ", and nodes/NAME",
            view);
    answer = cli_send(&call, "POST", body);
    if (answer)
        print_link(options, answer, buf_text(&path), buf_text(&query));
    json_decref(answer);
    json_decref(body);
    buf_free(&query);
    buf_free(&path);
    return call.status;
}

const struct cli_command web_command = {
    .spec = { .name = "sweat web",
              .operands = "[VIEW]",
              .summary = "Print a link that logs you in to the dashboard, at a job or a view.",
              .options = { cli_json_option, cli_hub_options },
              .examples = "  sweat web\n"
                          "  sweat web 4821          opens at that job\n"
                          "  sweat web nodes/gpu01\n" },
    .optional_count = 1,
    .run = run_web,
};
