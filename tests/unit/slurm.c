#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "model/run_update.h"
#include "slurm/decode.h"
#include "slurm/devices.h"
#include "slurm/reply.h"
#include "unit.h"

static void check_devices(const char *output, const char *minors)
{
    struct slurm_devices devices;
    struct buf text = { 0 };
    struct error err;

    assert_int_equal(slurm_devices_parse(output, &devices, &err), minors ? 0 : -1);
    for (size_t i = 0; minors && i < devices.count; i++)
        buf_printf(&text, "%s%" PRId64, i ? " " : "", devices.of[i].minor);
    assert_string_equal(buf_text(&text), minors ? minors : "");
    buf_free(&text);
}

#define LINE(name, count, index, file)                                                             \
    "slurmd: Gres Name=" name " Type=t Count=" count " Index=" index " ID=7 File=" file            \
    " Links=(null)\n"

TEST(an_index_is_a_position_in_slurmds_table)
{
    check_devices(LINE("gpu", "4", "0", "/none/nvidia[0-3]"), "0 1 2 3");
    check_devices(LINE("gpu", "1", "3", "/none/nvidia3") LINE("shard", "8", "3", "/none/nvidia3")
                      LINE("gpumem", "1", "0", "/none/nvidia0")
                          LINE("gpu", "1", "1", "/none/nvidia1"),
                  "3 1");
    check_devices("slurmd: error: cannot open the log\n", "");
}

TEST(a_mig_slice_is_found_by_the_file_of_its_compute_instance)
{
    static const char table[] = "gpu0/gi2/access 21\ngpu0/gi2/ci0/access 22\n"
                                "gpu0/gi3/access 30\ngpu0/gi3/ci0/access 31\n"
                                "gpu0/gi4/access 39\ngpu0/gi4/ci0/access 40\n";
    const struct gpu gpus[] = {
        { .minor = 0, .is_split = true },          { .minor = 0, .slice = 1, .instance = 2 },
        { .minor = 0, .slice = 2, .instance = 3 }, { .minor = 0, .slice = 3, .instance = 4 },
        { .minor = 0, .slice = 4, .instance = 9 }, { .minor = 1 }
    };
    const int64_t expected[] = { SLURM_INDEX_NONE, 2, 1, SLURM_INDEX_NONE, SLURM_INDEX_UNKNOWN, 0 };
    struct slurm_devices devices;
    struct frame frame = { 0 };
    struct error err;

    close(file_claim_dir("proc/driver/nvidia-caps", &err));
    assert_int_equal(
        file_write_private("proc/driver/nvidia-caps/mig-minors", table, strlen(table), &err), 0);
    assert_int_equal(
        slurm_devices_parse(
            LINE("gpu", "1", "1", "/none/nvidia1")
                LINE("gpu", "1", "31", "/none/nvidia0,/none/nvidia-cap30,/none/nvidia-cap31")
                    LINE("gpu", "1", "22", "/none/nvidia0,/none/nvidia-cap21,/none/nvidia-cap22"),
            &devices, &err),
        0);
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        *vec_push(&frame.gpus) = gpus[i];
    slurm_devices_apply(&devices, ".", &frame);
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        assert_int_equal(frame.gpus.items[i].slurm_index, expected[i]);
    frame_free(&frame);
}

TEST(a_table_that_makes_no_sense_is_not_used)
{
    check_devices(LINE("gpu", "3", "0", "/none/nvidia[0-1]"), NULL);
    check_devices(LINE("gpu", "1", "0", "/none/nvidia0") LINE("gpu", "1", "0", "/none/nvidia0"),
                  NULL);
}

/* JSON is written here with ' for ". */
static json_t *parse(const char *base, const char *more)
{
    char *text = xasprintf("{%s,%s}", base, more);
    json_t *item;

    for (char *at = text; *at; at++)
        *at = *at == '\'' ? '"' : *at;
    item = json_loads(text, 0, NULL);
    assert_non_null(item);
    free(text);
    return item;
}

/* expected: state, start, end, exit code, GPUs, and then what it holds. */
static void check_job(const char *fields, const char *expected)
{
    json_t *item =
        parse("'job_id':1,'submit_time':5,'start_time':10,'end_time':99,'nodes':'n[1-2]',"
              "'job_state':'RUNNING','node_count':2",
              fields);
    struct node node = { .gpu_count = 4, .shard_count = 32 };
    struct map nodes = { 0 };
    struct jobs jobs = { 0 };
    struct buf text = { 0 };
    struct error err;

    map_put(&nodes, "n1", &node);
    assert_int_equal(decode_queued_job(item, &nodes, &jobs, &err), 0);
    vec_each (job, &jobs) {
        buf_printf(&text, "%s %d-%d %d %d", job->state, (int)job->start_s, (int)job->end_s,
                   (int)job->exit_code, (int)job->gpu_count);
        vec_each (holding, &job->holdings)
            buf_printf(&text, " %s:%d*%g", holding->node, (int)holding->slurm_index,
                       holding->share);
    }
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
    jobs_free(&jobs);
    map_free(&nodes, NULL);
    json_decref(item);
}

TEST(gres_detail_is_read_in_each_of_its_forms)
{
    check_job("'gres_detail':['gpu:a:1(IDX:3),gpu:b:2(IDX:0,2)','gpu:(null):1(IDX:1)']",
              "RUNNING 10-0 -1 4 n1:3*1 n1:0*1 n1:2*1 n2:1*1");
    check_job("'gres_detail':['','gpu:2(IDX:0-1),nic:1(IDX:0)']",
              "RUNNING 10-0 -1 2 n2:0*1 n2:1*1");
    check_job("'gres_detail':['shard:2(IDX:1)','shard:1(0/4,1/4)']",
              "RUNNING 10-0 -1 2 n1:1*0.25 n2:1*0.25");
}

TEST(gpus_that_cannot_be_placed_are_only_counted)
{
    check_job("'gres_detail':['gpu(CNT:2)','gpu:1(IDX:0)']", "RUNNING 10-0 -1 3");
    check_job("'gres_detail':['gpu:2(IDX:0-1)']", "RUNNING 10-0 -1 2");
    check_job("'tres_alloc_str':'cpu=2,gres/gpu=4,gres/gpu:h100=4,gres/gpumem=9G'",
              "RUNNING 10-0 -1 4");
    check_job("'job_state':['PENDING'],'tres_per_node':'gres/gpu:h100:3'", "PENDING 0-0 -1 6");
}

TEST(states_and_exit_codes_are_read_by_their_type)
{
    check_job("'job_state':'FAILED','exit_code':768", "FAILED 10-99 3 0");
    check_job("'job_state':'FAILED','exit_code':{'set':true,'number':9}", "FAILED 10-99 137 0");
    check_job("'job_state':['FAILED','COMPLETING'],'exit_code':{'status':['ERROR'],"
              "'return_code':{'set':true,'number':2}}",
              "FAILED 10-99 2 0");
    check_job("'job_state':['PENDING','COMPLETING']", "COMPLETING 10-99 -1 0");
    check_job("'job_state':'CONFIGURING'", "RUNNING 10-0 -1 0");
    check_job("'job_state':'REQUEUE_HOLD'", "PENDING 0-0 -1 0");
    check_job("'job_state':'CANCELLED','nodes':''", "CANCELLED 0-99 -1 0");
}

#define QUEUED "'job_state':'RUNNING','submit_time':5,'current_working_directory':'/w',"
#define BATCH QUEUED "'batch_flag':true,"
#define FOREGROUND QUEUED "'batch_flag':false,"
#define PAST                                                                                       \
    "'state':{'current':'FAILED'},'time':{'submission':5,'start':6,'end':9},"                      \
    "'working_directory':'/w',"

/* It lasts until the next call. */
static const struct job *decoded(const char *fields)
{
    static struct jobs jobs;
    json_t *item = parse("'job_id':17,'nodes':'n[3-4]','node_count':2,'cpus':6,'start_time':6,"
                         "'name':'x%j','user_name':'al','user':'al'",
                         fields);
    struct error err;

    jobs_free(&jobs);
    assert_int_equal(json_at(item, "state") ? decode_past_job(item, &jobs, &err)
                                            : decode_queued_job(item, NULL, &jobs, &err),
                     0);
    json_decref(item);
    return &jobs.items[0];
}

TEST(memory_is_that_of_the_whole_job)
{
    static const struct {
        const char *fields;
        int64_t mib;
    } cases[] = {
        { BATCH "'tres_alloc_str':'gres/gpumem=9G,mem=62.50G','tres_req_str':'mem=1G'", 64000 },
        { BATCH "'tres_alloc_str':'','tres_req_str':'mem=2T,node=2'", 2 << 20 },
        { BATCH "'memory_per_node':{'set':true,'number':100}", 200 },
        { BATCH "'memory_per_node':null,'memory_per_cpu':100", 600 },
        { BATCH "'tres_alloc_str':'cpu=6,mem=nanG'", 0 },
        { PAST "'tres':{'allocated':[{'type':'cpu','count':2},{'type':'mem','count':96}]}", 96 },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(decoded(cases[i].fields)->memory_bytes, cases[i].mib << 20);
}

TEST(sessions_and_notebooks_are_interactive)
{
    static const char *const sessions[] = {
        FOREGROUND "'command':''",
        FOREGROUND "'command':'/bin/bash'",
        FOREGROUND "'command':'python','submit_line':'srun -G1 --pty python'",
        BATCH "'name':'spawner-JupyterHub'",
        BATCH "'name':'sys/dashboard/sys/bc_desktop'",
        BATCH "'command':'/w/start-rstudio.sh'",
        BATCH "'submit_line':'sbatch --wrap jupyter lab --no-browser'",
        PAST "'submit_line':'/usr/bin/salloc -J mine'",
        PAST "'name':'bash'",
    };
    static const char *const others[] = {
        FOREGROUND "'command':'python'",
        FOREGROUND "'command':'bash','name':'bash','submit_line':'srun bash train.sh'",
        BATCH "'command':'/home/jupyter/train.sh'",
        BATCH "'name':'bash'",
        BATCH "'name':'interactive-segmentation'",
        BATCH "'name':'jupyter-nbconvert'",
        PAST "'name':'python'",
    };

    for (size_t i = 0; i < COUNT_OF(sessions); i++)
        assert_true(decoded(sessions[i])->is_interactive);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(decoded(others[i])->is_interactive);
}

TEST(paths_are_absolute_and_expanded)
{
    static const char *const cases[][3] = {
        { BATCH "'standard_output':''", "/w/slurm-17.out", "/w/slurm-17.out" },
        { BATCH "'array_job_id':9,'array_task_id':3,'standard_error':'/e/%A_%3a-%j'",
          "/w/slurm-9_3.out", "/e/9_003-17" },
        { BATCH "'standard_output':'%x-%4j-%u-%N-%A-%s-%t-%%','standard_error':'a\\\\%j'",
          "/w/x%j-0017-al-n3-17-batch-0-%", "/w/a%j" },
        { BATCH "'standard_output':'%Q','stdout_expanded':'/w/q','standard_error':'%9'", "/w/q",
          "" },
        { BATCH "'job_state':'PENDING','standard_output':'%N'", "", "" },
        { BATCH "'job_state':'PENDING','array_job_id':17,'array_task_id':null", "", "" },
        { FOREGROUND "'command':'python'", "", "" },
        { PAST "'stdout':'slurm-%j.out','stderr':''", "/w/slurm-17.out", "/w/slurm-17.out" },
        { PAST "'name':'old'", "", "" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct job *job = decoded(cases[i][0]);

        assert_string_equal(job->output, cases[i][1]);
        assert_string_equal(job->errors, cases[i][2]);
    }
}

TEST(what_only_the_queue_told_outlasts_accounting)
{
    static const char *const seen[] = {
        BATCH "'command':'jupyter.sh','tres_req_str':'mem=1M'",
        BATCH "'command':'jupyter.sh','tres_req_str':'mem=1M','job_state':'PENDING'",
    };

    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        struct run run = { 0 };

        run_seen_in_queue(&run, decoded(seen[i]), 5);
        run_left_queue(&run, false, 7);
        run_seen_in_history(&run, decoded(PAST "'name':'old'"));
        assert_string_equal(run.job.state, "FAILED");
        assert_string_equal(run.job.output, "/w/slurm-17.out");
        assert_string_equal(run.job.errors, "/w/slurm-17.out");
        assert_int_equal(run.job.memory_bytes, 1 << 20);
        assert_true(run.job.is_interactive);
        run_free(&run);
    }
}

TEST(a_mask_of_tasks_becomes_a_list)
{
    json_t *item = parse("'job_id':3,'state':{'current':'CANCELLED'},'nodes':'None assigned'",
                         "'time':{'submission':1,'end':9},'array':{'job_id':3,'task':'0xF3A'}");
    struct jobs jobs = { 0 };
    struct error err;

    assert_int_equal(decode_past_job(item, &jobs, &err), 0);
    assert_string_equal(jobs.items[0].array_waiting, "1,3-5,8-11");
    jobs_free(&jobs);
    json_decref(item);
}

TEST(partitions_are_read_from_22_05s_text)
{
    struct snapshot snapshot = { 0 };

    decode_partition_lines(
        "PartitionName=a AllocNodes=ALL MaxTime=2-01:30:00 Nodes=n[1-2] State=UP\n"
        "PartitionName=b MaxTime=UNLIMITED Nodes=(null) State=DOWN\n",
        &snapshot.partitions);
    assert_int_equal(snapshot.partitions.count, 2);
    assert_string_equal(snapshot.partitions.items[0].nodes, "n[1-2]");
    assert_int_equal(snapshot.partitions.items[0].time_limit_s, 178200);
    assert_int_equal(snapshot.partitions.items[1].time_limit_s, JOB_UNLIMITED);
    snapshot_free(&snapshot);
}

static int add_name(void *names, const json_t *item, struct error *err)
{
    (void)err;
    buf_join(names, "+", json_text_at(item, "name"));
    return 0;
}

TEST(a_reply_may_arrive_a_byte_at_a_time)
{
    static const char text[] =
        "{\"old_jobs\": [{\"name\": \"no\"}], \"jobs\" : [\n"
        "{\"name\": \"a \\\\\", \"x\": [{}]}, {\"name\": \"}]\\\"\xff\"}], \"errors\": []}";
    struct buf names = { 0 };
    struct reply *reply = reply_create("jobs", add_name, &names);
    struct error err;

    for (size_t i = 0; text[i]; i++)
        assert_int_equal(reply_feed(reply, text + i, 1, &err), 0);
    assert_int_equal(reply_finish(reply, &err), 0);
    assert_string_equal(buf_text(&names), "a \\+}]\"\xef\xbf\xbd");
    reply_destroy(reply);
    buf_free(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_is_a_position_in_slurmds_table),
        cmocka_unit_test(a_mig_slice_is_found_by_the_file_of_its_compute_instance),
        cmocka_unit_test(a_table_that_makes_no_sense_is_not_used),
        cmocka_unit_test(gres_detail_is_read_in_each_of_its_forms),
        cmocka_unit_test(gpus_that_cannot_be_placed_are_only_counted),
        cmocka_unit_test(states_and_exit_codes_are_read_by_their_type),
        cmocka_unit_test(memory_is_that_of_the_whole_job),
        cmocka_unit_test(sessions_and_notebooks_are_interactive),
        cmocka_unit_test(paths_are_absolute_and_expanded),
        cmocka_unit_test(what_only_the_queue_told_outlasts_accounting),
        cmocka_unit_test(a_mask_of_tasks_becomes_a_list),
        cmocka_unit_test(partitions_are_read_from_22_05s_text),
        cmocka_unit_test(a_reply_may_arrive_a_byte_at_a_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
