/* sweat-agent: samples this node, spools the frames, and pushes them to the hub. It can
 * serve them to Prometheus too, or instead. */
#include <inttypes.h>
#include <unistd.h>

#include "agent/exporter.h"
#include "agent/indexer.h"
#include "agent/sender.h"
#include "base/log.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/codec.h"
#include "model/options.h"
#include "slurm/conf.h"
#include "sources/sampler.h"

#define PUSH_TIMEOUT_MS (12 * SECOND_MS)

static const struct option_spec flags[] = {
    { "hub", 0, "URL", "client.hub", "the hub to push to" },
    { "token-file", 0, "FILE", "agent.token_file", "an agent's token; without one, MUNGE is used" },
    { "fingerprint", 0, "PIN", "client.fingerprint", "the hub's key, as it prints it" },
    { "node", 0, "NAME", "agent.node", "this node's name in Slurm (the short host name)" },
    { "spool", 0, "DIR", "agent.spool", "where frames wait for the hub (/var/spool/sweat)" },
    { "interval", 0, "TIME", "agent.interval", "a frame's length: 1s, 2s, 5s or 10s (10s)" },
    { "sysroot", 0, "DIR", "agent.sysroot", "read proc, sys and dev under DIR" },
    { "dcgm", 0, NULL, "agent.dcgm", "take profiling counters from DCGM where NVML has none" },
    { "metrics", 0, "HOST:PORT", "agent.metrics", "serve /metrics there, for Prometheus" },
    { "metrics-names", 0, "SET", "agent.metrics_names",
      "sweat, dcgm (dcgm-exporter's) or both (sweat)" },
    { "push", 0, "WHEN", "agent.push", "on, off, or auto: with --metrics, only if a hub is named" },
    { 0 },
};

static const struct command_spec command = {
    .name = "sweat-agent",
    .summary = "Sample this node's GPUs, host and jobs, and push the readings to the hub.",
    .options = { flags },
    .examples = "  sweat-agent --hub https://hub:8370\n"
                "  sweat-agent --hub http://127.0.0.1:8370 --token-file agent.token --spool spool\n"
                "  sweat-agent --metrics :9400 --metrics-names dcgm\n",
};

struct agent {
    struct client *client; /* these two are NULL without a hub */
    struct spool *spool;
    struct exporter *exporter; /* NULL without --metrics */
    struct indexer *indexer;
    struct sampler *sampler;
    struct error spool_fault;
    struct marks marks;
    char *marks_path;
    struct trouble marks_trouble;
    struct map troubles; /* by source */
};

static int name_node(struct agent_settings *settings, struct error *err)
{
    char host[NAME_SIZE];

    sampler_name_host(host);
    if (!*settings->node)
        xreplace(&settings->node, host);
    slurm_conf_find_slurmd_log(settings, host);
    if (!name_is_valid(settings->node))
        return error_set(err,
                         "'%s' is not a node's name: give one of letters, digits, . _ and - "
                         "with --node",
                         settings->node);
    return 0;
}

/* An agent that serves /metrics has a use without a hub. A token shows that the default is meant.
 */
static bool has_hub(const struct settings *settings)
{
    if (settings->agent.push != TOGGLE_AUTO)
        return settings->agent.push == TOGGLE_ON;
    return !*settings->agent.metrics || settings->client.is_hub_named ||
           *settings->agent.token_file || *settings->client.token;
}

static int prepare_pushes(struct agent *agent, struct settings *settings, int stop_flag,
                          struct error *err)
{
    const struct client_config config = {
        .settings = settings,
        .token = *settings->agent.token_file ? "" : settings->client.token,
        .token_file = settings->agent.token_file,
        .role = ROLE_AGENT,
        .timeout_ms = PUSH_TIMEOUT_MS,
        .stop_flag = stop_flag,
    };

    slurm_conf_find_munge_socket(settings);
    agent->client = client_open(&config, err);
    if (agent->client)
        agent->spool = spool_open(settings->agent.spool, settings->agent.spool_limit_bytes, err);
    agent->marks_path = xasprintf("%s/marks", settings->agent.spool);
    marks_load(&agent->marks, agent->marks_path);
    return agent->spool ? 0 : -1;
}

static int start(struct agent *agent, struct settings *settings, int stop_flag, struct error *err)
{
    const struct sampler_plan plan = { .settings = &settings->agent,
                                       .interval_ms = settings->agent.interval_ms,
                                       .is_aligned = true,
                                       .marks = &agent->marks };

    if (!has_hub(settings) && !*settings->agent.metrics)
        return error_set(err, "with push off and no --metrics, the readings would go nowhere");
    if (name_node(&settings->agent, err) < 0 ||
        (has_hub(settings) && prepare_pushes(agent, settings, stop_flag, err) < 0))
        return -1;
    if (*settings->agent.metrics) {
        agent->exporter = exporter_start(&settings->agent, err);
        if (!agent->exporter)
            return -1;
    }
    agent->sampler = sampler_open(&plan, err);
    if (agent->sampler)
        agent->indexer = indexer_start(&settings->agent, stop_flag, err);
    return agent->indexer ? 0 : -1;
}

static void add_spool_health(struct agent *agent, struct frame *frame)
{
    const struct spool_losses losses = spool_losses(agent->spool);
    struct error problem;

    error_format(&problem,
                 "%s%s%" PRId64 " frames were dropped for want of room and %" PRId64
                 " damaged bytes skipped since the agent started",
                 agent->spool_fault.message, *agent->spool_fault.message ? "; " : "",
                 losses.dropped_frames, losses.damaged_bytes);
    frame_add_health(frame, "spool",
                     losses.dropped_frames || losses.damaged_bytes || *agent->spool_fault.message
                         ? HEALTH_DEGRADED
                         : HEALTH_OK,
                     problem.message);
}

static void log_health(struct agent *agent, const struct frame *frame)
{
    vec_each (health, &frame->health) {
        struct trouble *trouble = map_get(&agent->troubles, health->source);

        if (!trouble) {
            trouble = xcalloc(1, sizeof(*trouble));
            map_put(&agent->troubles, health->source, trouble);
        }
        log_trouble(trouble, health->source, health->status == HEALTH_OK ? NULL : health->message);
    }
}

/* Only once the events are in the spool: better twice than never, and the hub drops repeats. */
static void note_spooled(struct agent *agent, const struct frame *frame)
{
    struct error err;

    agent->spool_fault.message[0] = '\0';
    if (marks_note(&agent->marks, &frame->events))
        log_trouble(&agent->marks_trouble, "spool",
                    marks_save(&agent->marks, agent->marks_path, &err) < 0 ? err.message : NULL);
}

/* Events are marked as reported once they are spooled, and a fault ends only when a write works. */
static bool must_write(const struct agent *agent, const struct frame *frame)
{
    return frame->events.count || *agent->spool_fault.message;
}

static void run(struct agent *agent, const struct settings *settings, int stop_flag)
{
    /* New at every start, so that nodes sharing one image, or a lost spool, cannot confuse it. */
    const int64_t stream = (int64_t)(number_random() >> 1);
    struct sender *sender =
        agent->client ? sender_start(agent->client, agent->spool, stop_flag) : NULL;
    struct frame frame = { 0 };
    struct buf bytes = { 0 };

    log_line("sampling %s for %s", settings->agent.node,
             sender ? settings->client.hub : "/metrics only: nothing is pushed to a hub");
    for (int64_t sequence = 0; sampler_next(agent->sampler, stop_flag, &frame); sequence++) {
        frame.stream = stream;
        frame.sequence = sequence;
        text_copy(frame.node, sizeof(frame.node), settings->agent.node);
        indexer_apply(agent->indexer, &frame);
        if (sender)
            add_spool_health(agent, &frame);
        log_health(agent, &frame);
        buf_truncate(&bytes, 0);
        codec_encode(&bytes, &frame);
        if (agent->exporter)
            exporter_offer(agent->exporter, &frame, &bytes);
        if (sender && sender_add(sender, &bytes, frame_span(&frame).to_ms,
                                 must_write(agent, &frame), &agent->spool_fault) == 0)
            note_spooled(agent, &frame);
    }
    if (sender)
        sender_finish(sender);
    buf_free(&bytes);
    frame_free(&frame);
}

static int serve(struct settings *settings)
{
    const int stop_flag = flag_create_for_signals();
    struct agent agent = { 0 };
    struct error err;
    const int result = start(&agent, settings, stop_flag, &err);

    if (result < 0)
        log_line("%s", err.message);
    else
        run(&agent, settings, stop_flag);
    map_free(&agent.troubles, free);
    indexer_finish(agent.indexer);
    sampler_close(agent.sampler);
    exporter_finish(agent.exporter);
    spool_close(agent.spool);
    free(agent.marks_path);
    client_close(agent.client);
    close(stop_flag);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct options options;
    int status = sampler_run_if_child(argc, argv);

    if (status >= 0)
        return status;
    status = options_parse(&options, &command, argc, argv);
    if (status == OPTIONS_GO_ON)
        status = serve(&options.settings);
    options_free(&options);
    return status;
}
