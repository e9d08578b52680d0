/* sweat-hub: polls Slurm, stores what the agents push, judges jobs, and serves the API. */
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/net.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/user.h"
#include "hub/alerting.h"
#include "hub/auth.h"
#include "hub/backup.h"
#include "hub/bailiff.h"
#include "hub/chronicle.h"
#include "hub/courier.h"
#include "hub/errands.h"
#include "hub/ingest.h"
#include "hub/loop.h"
#include "hub/membership.h"
#include "hub/poller.h"
#include "hub/reclaiming.h"
#include "hub/rulebook.h"
#include "hub/site.h"
#include "model/options.h"
#include "notify/notify.h"
#include "reclaim/ruling.h"
#include "ship/shipper.h"
#include "slurm/conf.h"

static const struct option_spec flags[] = {
    { "data", 0, "DIR", "hub.data", "the store, tokens and key (/var/lib/sweat)" },
    { "listen", 0, "HOST:PORT", "hub.listen", "where to serve (127.0.0.1:8370)" },
    { "tls", 0, "auto|on|off", "hub.tls", "auto is TLS everywhere but on loopback" },
    { "slurm", 0, "auto|on|off", "slurm.poll", "whether to poll Slurm (auto)" },
    { 0 },
};

static const struct command_spec command = {
    .name = "sweat-hub",
    .operands = "[backup DIR | restore DIR | check]",
    .summary = "Collect the agents' readings and Slurm's jobs, judge them, and serve the API.",
    .options = { flags },
    .examples = "  sweat-hub --data ./data\n"
                "  sweat-hub --listen 0.0.0.0:8370\n"
                "  sweat-hub backup /backups/sweat-monday\n",
};

/* What the hub stands on. */
struct footing {
    int claim_fd;
    struct tls tls;
    struct server *server;
};

static int start_serving(struct hub *hub, struct footing *footing, struct error *err)
{
    const struct hub_settings *settings = &hub->settings->hub;
    struct listener listener;
    bool use_tls;

    if (net_listen(settings->listen, &listener, err) < 0)
        return -1;
    use_tls = settings->tls == TOGGLE_ON ||
              (settings->tls == TOGGLE_AUTO &&
               (!listener.loopback || *settings->tls_cert || *settings->tls_key));
    if (use_tls && tls_load(&footing->tls, settings, err) < 0) {
        close(listener.fd);
        return -1;
    }
    hub->url = site_url(&hub->settings->web, &listener, use_tls);
    hub->fingerprint = footing->tls.fingerprint;
    hub->certificate_hash = use_tls ? footing->tls.certificate_hash.text : NULL;
    footing->server = server_start(hub, listener.fd, use_tls ? &footing->tls : NULL, err);
    if (!footing->server)
        return -1;
    if (use_tls)
        log_line("fingerprint %s", hub->fingerprint);
    else if (!listener.loopback)
        log_line("warning: TLS is off, so tokens and jobs cross the network in the clear");
    log_line("listening on %s://%s:%d", use_tls ? "https" : "http", listener.host, listener.port);
    return 0;
}

/* Only a warning: the user database may be out of reach at boot. */
static void check_users(const char *setting, const char *list)
{
    struct strings names = { 0 };

    strings_split(&names, list, ", ");
    vec_each (name, &names) {
        if (user_id(*name) < 0)
            log_line("warning: %s: there is no user %s", setting, *name);
    }
    strings_free(&names);
}

static int start(struct hub *hub, struct footing *footing, struct error *err)
{
    footing->claim_fd = -1;
    if (notify_check_settings(hub->settings, err) < 0)
        return -1;
    if (ruling_check_settings(hub->settings, err) < 0 ||
        shipper_check_settings(hub->settings, err) < 0)
        return -1;
    if (site_check_settings(&hub->settings->web, err) < 0 ||
        sso_load(&hub->sso, &hub->settings->web, err) < 0)
        return -1;
    footing->claim_fd = file_claim_dir(hub->settings->hub.data, err);
    if (footing->claim_fd < 0)
        return -1;
    hub->store = store_open(hub->settings->hub.data, err);
    if (!hub->store || auth_write_first_tokens(hub, err) < 0)
        return -1;
    hub_begin(hub);
    rulebook_seed(hub, clock_now_ms());
    hub->shipper = shipper_create(hub->settings, hub->store, err);
    if (hub_end(hub, err) < 0 || !hub->shipper)
        return -1;
    return start_serving(hub, footing, err);
}

static int serve(struct settings *settings)
{
    const int stop_flag = flag_create_for_signals();
    struct hub hub = { .settings = settings,
                       .auth = auth_create(),
                       .courier = courier_create(),
                       .reclaiming = reclaiming_create(&settings->reclaim),
                       .bailiff = bailiff_create(stop_flag),
                       .ledgers = errands_create("ledgers"),
                       .replays = errands_create("replays"),
                       .charts = errands_create("charts"),
                       .chronicle = chronicle_create(),
                       .started_ms = clock_steady_ms(),
                       .started_unix_ms = clock_now_ms(),
                       .memberships = memberships_create(),
                       .alerting = alerting_create() };
    struct footing footing = { 0 };
    struct error err;
    int result;

    slurm_conf_find_munge_socket(settings);
    check_users("[access] admins", settings->access.admins);
    check_users("[access] agents", settings->access.agents);
    check_users("[reclaim] exempt_users", settings->reclaim.exempt_users);
    result = start(&hub, &footing, &err);
    if (result < 0) {
        log_line("%s", err.message);
    } else {
        if (settings->slurm.poll != TOGGLE_OFF)
            hub.poller = poller_start(&settings->slurm, stop_flag);
        loop_run(&hub, footing.server, stop_flag);
    }
    courier_destroy(&hub);
    poller_finish(hub.poller);
    bailiff_destroy(hub.bailiff);
    reclaiming_destroy(hub.reclaiming);
    server_stop(footing.server);
    tls_free(&footing.tls);
    errands_destroy(hub.ledgers);
    errands_destroy(hub.replays);
    errands_destroy(hub.charts);
    chronicle_destroy(hub.chronicle);
    memberships_destroy(hub.memberships);
    hub_unload(&hub);
    alerting_destroy(hub.alerting);
    sso_free(&hub.sso);
    free(hub.url);
    briefing_free(&hub.briefing);
    ingest_free(&hub);
    map_free(&hub.senders, free);
    shipper_destroy(hub.shipper);
    store_close(hub.store);
    free(hub.auth);
    if (footing.claim_fd >= 0)
        close(footing.claim_fd);
    close(stop_flag);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int look_after_store(const char *data, const struct strings *words)
{
    const char *action = words->items[0];
    const bool is_check = text_equal(action, "check");
    const bool is_backup = text_equal(action, "backup");
    const char *dir = *vec_last(words);
    struct error err;

    if (!is_check && !is_backup && !text_equal(action, "restore"))
        return options_misuse(
            &command, "unexpected '%s': the commands are backup, restore and check", action);
    if (words->count != (is_check ? 1 : 2))
        return options_misuse(&command, "%s takes %s", action,
                              is_check ? "no folder but --data" : "one folder");
    if ((is_check ? backup_check(data, &err)
                  : backup_copy(is_backup ? data : dir, is_backup ? dir : data, &err)) < 0) {
        log_line("%s", err.message);
        return EXIT_FAILURE;
    }
    printf("The store in %s is sound.\n", is_backup ? dir : data);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct options options;
    int status = options_parse(&options, &command, argc, argv);

    /* The store holds every user's jobs. */
    umask(077);
#ifdef M_MXFAST
    /* A snapshot's many small strings, once freed, would stay apart and slow every later call. */
    mallopt(M_MXFAST, 0);
#endif
    if (status == OPTIONS_GO_ON && options.operands.count)
        status = look_after_store(options.settings.hub.data, &options.operands);
    else if (status == OPTIONS_GO_ON)
        status = serve(&options.settings);
    options_free(&options);
    return status;
}
