/* sweat-sim: plays the agents and the scheduler of a simulated cluster. */
#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/thread.h"
#include "model/options.h"
#include "sim/demand.h"
#include "sim/feed.h"
#include "sim/readings.h"
#include "sim/scheduler.h"
#include "sim/shares.h"
#include "sim/truth.h"

#define HISTORY_MAX_MS (366 * DAY_MS)
#define QUEUED_MAX 100000
#define POLL_MAX_MS (2 * MINUTE_MS)

/* A job stays in the queue this long after the poll that follows its end. */
#define LINGER_S 30

static const struct option_spec flags[] = {
    { "hub", 0, "URL", "client.hub", "the hub to feed, which should hold no real data" },
    { "token-file", 0, "FILE", "agent.token_file", "a token of the agent role" },
    { "scheduler-token-file", 0, "FILE", NULL, "a token of the scheduler role" },
    { "fingerprint", 0, "PIN", "client.fingerprint", "the hub's key, as it prints it" },
    { "seed", 0, "N", NULL, "the same seed gives the same cluster (1)" },
    { "nodes", 0, "N", NULL, "how many nodes (12)" },
    { "gpus", 0, "N", NULL, "how many GPUs in each (4)" },
    { "scenario", 0, "NAME", NULL, "mixed, jobs, queue or nodes (mixed)" },
    { "queued", 0, "N", NULL, "keep this many jobs waiting, whatever the scenario" },
    { "history", 0, "TIME", NULL, "how much of the past to send, as fast as it goes (1d)" },
    { "poll", 0, "TIME", NULL, "the time between the scheduler's snapshots (10s)" },
    { "live", 0, NULL, NULL, "then go on in real time, until interrupted" },
    { "truth", 0, "FILE", NULL, "write what was planted, as JSON" },
    { "output", 0, "FILE", NULL, "write the frames to FILE, and feed no hub" },
    { 0 },
};

static const struct command_spec command = {
    .name = "sweat-sim",
    .summary = "Feed a hub with a simulated cluster.",
    .options = { flags },
    .examples = "  sweat-sim --hub http://127.0.0.1:8370 --token-file agent.token \\\n"
                "      --scheduler-token-file scheduler.token --history 6h --live\n",
};

struct plan {
    int64_t seed, nodes, gpus, history_ms, poll_ms;
    int scenario;
    int64_t queued;
};

struct simulation {
    struct cluster *cluster;
    struct demand *demand;
    struct feed *feed;
    struct frame frame;
    int64_t poll_s, polled_s;
    int stop_flag;
};

static bool read_number(const struct options *options, const char *name, int64_t low, int64_t high,
                        int64_t *value)
{
    const char *text = options_get(options, name);

    if (!text || number_parse(text, low, high, value))
        return true;
    options_misuse(&command, "--%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, name,
                   text, low, high);
    return false;
}

static bool read_time(const struct options *options, const char *name, int64_t low_ms,
                      int64_t high_ms, int64_t *value_ms)
{
    const char *text = options_get(options, name);

    if (!text || (clock_parse_duration(text, value_ms) && *value_ms >= low_ms &&
                  *value_ms <= high_ms && *value_ms % WINDOW_MS == 0))
        return true;
    options_misuse(&command, "--%s: '%s' is not a multiple of 10s from %s to %s", name, text,
                   clock_duration_label(low_ms / SECOND_MS).text,
                   clock_duration_label(high_ms / SECOND_MS).text);
    return false;
}

static bool read_plan(const struct options *options, struct plan *plan)
{
    /* Never from the settings, which may be those of a real cluster. */
    static const char *const needed[] = { "hub", "token-file", "scheduler-token-file" };
    const char *scenario = options_get(options, "scenario");

    *plan = (struct plan){ 1, 12, 4, DAY_MS, WINDOW_MS, SCENARIO_MIXED, 0 };
    if (options_get(options, "output") && options_get(options, "hub")) {
        options_misuse(&command, "give --hub or --output, not both");
        return false;
    }
    for (size_t i = 0; !options_get(options, "output") && i < COUNT_OF(needed); i++) {
        const char *value = options_get(options, needed[i]);

        if (!value || !*value) {
            options_misuse(&command, "--%s is needed", needed[i]);
            return false;
        }
    }
    if (scenario)
        plan->scenario = scenario_named(scenario);
    if (plan->scenario < 0) {
        options_misuse(&command, "--scenario: '%s' is not mixed, jobs, queue or nodes", scenario);
        return false;
    }
    return read_number(options, "seed", 0, UINT32_MAX, &plan->seed) &&
           read_number(options, "nodes", 1, CLUSTER_MAX_NODES, &plan->nodes) &&
           read_number(options, "gpus", 1, CLUSTER_MAX_NODE_GPUS, &plan->gpus) &&
           read_number(options, "queued", 1, QUEUED_MAX, &plan->queued) &&
           read_time(options, "history", 0, HISTORY_MAX_MS, &plan->history_ms) &&
           read_time(options, "poll", WINDOW_MS, POLL_MAX_MS, &plan->poll_ms);
}

static int poll_queue(struct simulation *sim, struct error *err)
{
    sim->polled_s = sim->cluster->now_s;
    return feed_add_snapshot(sim->feed, sim->cluster, err);
}

static int step(struct simulation *sim, struct error *err)
{
    struct cluster *cluster = sim->cluster;

    scheduler_start_jobs(cluster);
    demand_step(sim->demand);
    truth_watch(cluster->truth, cluster);
    for (int64_t i = 0; i < cluster->machine_count; i++) {
        if (readings_take(cluster, &cluster->machines[i], &sim->frame) &&
            feed_add_frame(sim->feed, &sim->frame, err) < 0)
            return -1;
    }
    shares_charge(cluster);
    cluster->now_s += STEP_S;
    scheduler_end_jobs(cluster, sim->polled_s - LINGER_S);
    return cluster->now_s - sim->polled_s >= sim->poll_s ? poll_queue(sim, err) : 0;
}

static int64_t next_frame_in_ms(const struct simulation *sim)
{
    return (sim->cluster->now_s + STEP_S) * SECOND_MS - clock_now_ms();
}

/* To go on live, it also sends the time that this takes. */
static int send_history(struct simulation *sim, int64_t present_s, bool is_live, struct error *err)
{
    /* A hub that has a scheduler of its own refuses this, before any reading has reached it. */
    if (poll_queue(sim, err) < 0 || feed_flush(sim->feed, err) < 0)
        return -1;
    while (sim->cluster->now_s < present_s || (is_live && next_frame_in_ms(sim) <= 0)) {
        if (flag_wait(sim->stop_flag, 0))
            return error_set(err, "interrupted");
        if (step(sim, err) < 0)
            return -1;
    }
    if (sim->polled_s < sim->cluster->now_s && poll_queue(sim, err) < 0)
        return -1;
    return feed_flush(sim->feed, err);
}

/* Returns 0 once it is told to stop. */
static int go_live(struct simulation *sim, struct error *err)
{
    feed_persist(sim->feed);
    for (;;) {
        const int64_t wait_ms = next_frame_in_ms(sim);

        if ((wait_ms > 0 && feed_flush(sim->feed, err) < 0) ||
            flag_wait(sim->stop_flag, max64(wait_ms, 0)) || step(sim, err) < 0)
            return flag_wait(sim->stop_flag, 0) ? 0 : -1;
    }
}

static int play(struct simulation *sim, const struct options *options, const struct plan *plan,
                int64_t present_s, struct error *err)
{
    const char *truth_path = options_get(options, "truth");
    const bool is_live = options_get(options, "live");

    sim->feed = options_get(options, "output")
                    ? feed_open_file(options_get(options, "output"), err)
                    : feed_open(&options->settings, options_get(options, "scheduler-token-file"),
                                sim->stop_flag, err);
    if (!sim->feed)
        return -1;
    if (truth_path) {
        sim->cluster->truth = truth_open(truth_path, plan->seed, sim->cluster->now_s, err);
        if (!sim->cluster->truth)
            return -1;
    }
    if (send_history(sim, present_s, is_live, err) < 0)
        return -1;
    log_line("sent %s of simulated history: %" PRId64 " nodes of %" PRId64 " GPUs, seed %" PRId64,
             clock_duration_label(plan->history_ms / SECOND_MS).text, plan->nodes, plan->gpus,
             plan->seed);
    return is_live ? go_live(sim, err) : 0;
}

static int simulate(const struct options *options, const struct plan *plan)
{
    const int64_t present_s = round_down(clock_now_ms(), WINDOW_MS) / SECOND_MS;
    struct simulation sim = { .poll_s = plan->poll_ms / SECOND_MS,
                              .stop_flag = flag_create_for_signals() };
    struct error err;
    int status = EXIT_SUCCESS;

    sim.cluster = cluster_create((uint64_t)plan->seed, plan->nodes, plan->gpus,
                                 present_s - plan->history_ms / SECOND_MS);
    sim.demand = demand_create(sim.cluster, plan->scenario, present_s, plan->queued);
    if (play(&sim, options, plan, present_s, &err) < 0) {
        log_line("%s", err.message);
        status = EXIT_FAILURE;
    }
    if (truth_close(sim.cluster->truth, sim.cluster, &err) < 0) {
        log_line("%s", err.message);
        status = EXIT_FAILURE;
    }
    frame_free(&sim.frame);
    feed_close(sim.feed);
    demand_destroy(sim.demand);
    cluster_destroy(sim.cluster);
    close(sim.stop_flag);
    return status;
}

int main(int argc, char **argv)
{
    struct options options;
    struct plan plan;
    int status = options_parse(&options, &command, argc, argv);

    if (status == OPTIONS_GO_ON)
        status = read_plan(&options, &plan) ? simulate(&options, &plan) : EXIT_USAGE;
    options_free(&options);
    return status;
}
