/* What Slurm's commands print, as JSON or as text, and slurm.conf. */
#include "fuzz.h"
#include "model/hostlist.h"
#include "slurm/brief.h"
#include "slurm/conf.h"
#include "slurm/devices.h"

/* What a poll has accepted must survive the way to the store. */
static void poll_cluster(void)
{
    struct asker asker = { .stop_flag = -1 };
    struct briefing briefing = { 0 };
    struct snapshot snapshot = { 0 };
    struct error err;

    if (ask_cluster(&asker, &snapshot, &err) < 0)
        snapshot_free(&snapshot);
    snapshot.time_ms = FUZZ_NOW_MS;
    ask_history(&asker, FUZZ_NOW_MS - HOUR_MS, FUZZ_NOW_MS, &snapshot, &err);
    ask_coordinators(&asker, &snapshot, &err);
    brief_ask(&asker, BRIEFING_PARTS, &briefing);
    snapshot_copy_parts(&snapshot, &briefing.lists, briefing.lists.parts);
    fuzz_check_frame(
        &(struct frame){ .start_ms = FUZZ_NOW_MS, .length_ms = 1, .snapshot = &snapshot });
    briefing_free(&briefing);
    snapshot_free(&snapshot);
}

static void look_at_node(void)
{
    struct settings settings = { .agent = { .node = "n1", .slurmd_log = xstrdup("") },
                                 .access.munge_socket = xstrdup("") };
    struct gpu gpus[] = { { .minor = 0 }, { .minor = 1, .slice = 1, .instance = 1 } };
    struct slurmd_call call = { .stop_flag = -1 };
    struct slurm_devices devices;
    struct error err;

    if (slurm_devices_ask(&call, "n1", &devices, &err) == 0)
        slurm_devices_apply(&devices, "", &(struct frame){ .gpus = { gpus, COUNT_OF(gpus), 0 } });
    slurm_conf_find_munge_socket(&settings);
    slurm_conf_find_slurmd_log(&settings.agent, "host");
    free(settings.access.munge_socket);
    free(settings.agent.slurmd_log);
}

void fuzz_slurm(const char *data, size_t size)
{
    (void)size;
    world_set(data);
    poll_cluster();
    look_at_node();
    world_set(NULL);
}

void fuzz_hostlist(const char *data, size_t size)
{
    struct strings names = { 0 };
    struct error err;

    (void)size;
    if (hostlist_expand(data, &names, &err) < 0)
        assert(!names.count);
    assert(names.count <= JOB_MAX_SIZE);
    vec_each (name, &names)
        assert(**name && !strpbrk(*name, "[],"));
    strings_free(&names);
}
