#include "slurm/bids.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "slurm/gres.h"
#include "slurm/reply.h"

#define MIB INT64_C(1048576)

/* Far more than any node has, and small enough to multiply. */
#define MOST_UNITS (INT64_C(1) << 20)
#define MOST_MIB (INT64_C(1) << 40)

static char *text_at(const json_t *item, const char *path)
{
    const char *text = json_text_at(item, path);

    return xstrdup(text_equal(text, "(null)") ? "" : text);
}

static int64_t units_at(const json_t *item, const char *path)
{
    return min64(reply_count(item, path), MOST_UNITS);
}

/* A request for the whole job can be spread thinly, unless the job must have a single node. */
static void read_gres(const json_t *item, bool on_one_node, struct bid *bid)
{
    const int64_t tasks = max64(units_at(item, on_one_node ? "tasks" : "tasks_per_node"), 1);
    const struct {
        const char *key;
        int64_t times; /* 0 if one is enough for a node */
    } sources[] = {
        { "tres_per_node", 1 },
        { "tres_per_socket", 1 },
        { "tres_per_task", tasks },
        { "tres_per_job", on_one_node },
    };
    struct buf types = { 0 };

    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct gres_list list = gres_parse(json_text_at(item, sources[i].key));
        const struct {
            const char *name;
            int64_t *least;
        } kinds[] = { { "gpu", &bid->gpus }, { "shard", &bid->shards }, { "mps", &bid->mps } };
        const size_t known = types.length;

        for (size_t k = 0; k < COUNT_OF(kinds); k++) {
            const int64_t count = min64(gres_count(&list, kinds[k].name), MOST_UNITS);

            *kinds[k].least = max64(*kinds[k].least, max64(count * sources[i].times, count > 0));
        }
        gres_add_gpu_types(&list, &types);
        if (types.length > known)
            bid->needs_every_type = sources[i].times > 0;
        gres_free(&list);
    }
    bid->gpus = min64(bid->gpus, MOST_UNITS);
    bid->gpu_types = buf_take(&types);
}

/* From such as "gres/gpu:8". */
static int64_t for_each_gpu(const json_t *item, const char *key)
{
    struct gres_list list = gres_parse(json_text_at(item, key));
    const int64_t count = gres_count(&list, "gpu");

    gres_free(&list);
    return min64(count, MOST_MIB);
}

static void read_needs(const json_t *item, const struct job *job, struct bid *bid)
{
    const bool on_one_node = reply_count(item, "max_nodes") == 1;
    int64_t mib;

    read_gres(item, on_one_node, bid);
    bid->cpus = max64(units_at(item, "minimum_cpus_per_node"), on_one_node ? job->cpu_count : 0);
    bid->cpus = max64(bid->cpus, bid->gpus * for_each_gpu(item, "cpus_per_tres"));
    bid->cpus = min64(bid->cpus, MOST_UNITS);
    mib = bid->gpus * for_each_gpu(item, "memory_per_tres");
    if (!mib)
        mib = max64(reply_count(item, "memory_per_node"),
                    min64(reply_count(item, "memory_per_cpu"), MOST_MIB) * bid->cpus);
    bid->memory_bytes = min64(mib, MOST_MIB) * MIB;
}

/* For --nodes=2-4 Slurm counts 4 nodes, and only the list of resources has the 2. With --gpus that
 * many may be too few. */
static int64_t least_of_range(const json_t *item, const struct job *job, const struct bid *bid)
{
    const double least = quota_amount(bid->tres, "node");

    return reply_count(item, "max_nodes") == job->node_count && least >= 1 &&
                   least < (double)job->node_count && !*json_text_at(item, "tres_per_job")
               ? (int64_t)least
               : 0;
}

void bids_decode(const json_t *item, const struct job *job, struct bids *bids)
{
    struct bid *bid = vec_push(bids);

    bid->job_id = job->job_id;
    bid->priority = reply_count(item, "priority");
    bid->eligible_s = reply_count(item, "eligible_time");
    bid->start_s = reply_count(item, "start_time");
    bid->detail = text_at(item, "state_description");
    bid->dependency = text_at(item, "dependency");
    bid->reservation = text_at(item, "resv_name");
    bid->features = text_at(item, "features");
    bid->required_nodes = text_at(item, "required_nodes");
    bid->excluded_nodes = text_at(item, "excluded_nodes");
    bid->tres = text_at(item, "tres_req_str");
    bid->time_min_s = max64(reply_time_limit_s(item, "time_minimum"), 0);
    bid->array_limit = reply_count(item, "array_max_tasks");
    bid->least_nodes = least_of_range(item, job, bid);
    read_needs(item, job, bid);
}

static int64_t rounded(double value)
{
    return fabs(value) < 0x1p40 ? llround(value) : 0;
}

/* The last cell is a list such as "cpu=12,gres/gpu=250". */
static void decode_factor(const char *line, struct factors *factors)
{
    struct factor factor = { 0 };
    int64_t *const cells[] = { &factor.priority,   &factor.age,      &factor.association,
                               &factor.fair_share, &factor.job_size, &factor.partition_factor,
                               &factor.qos,        &factor.nice,     &factor.site };
    const char *at = line + strspn(line, " ");
    const char *partition;

    if (!number_scan(&at, &factor.job_id) || !text_skip(&at, "|"))
        return;
    partition = at;
    at += strcspn(at, "|");
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        char *end;

        if (!text_skip(&at, "|"))
            return;
        *cells[i] = rounded(strtod(at, &end));
        at = end;
    }
    while ((at = strchr(at, '=')))
        factor.tres += rounded(strtod(++at, NULL));
    factor.partition = xstrndup(partition, strcspn(partition, "|"));
    *vec_push(factors) = factor;
}

int bids_ask_factors(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const argv[] = { "sprio", "--noheader",
                                        "--format=%i|%r|%Y|%A|%B|%F|%J|%P|%Q|%N|%S|%T", NULL };
    struct buf text = { 0 };
    const int result = ask_text(asker, argv, &text, err);

    for (const char *at = buf_text(&text); result == 0 && *at; at = text_next_line(at)) {
        char *line = xstrndup(at, strcspn(at, "\n"));

        decode_factor(line, &snapshot->factors);
        free(line);
    }
    buf_free(&text);
    return result;
}
