#include <fcntl.h>
#include <unistd.h>

#include "sources/owner.h"
#include "unit.h"

static void check(const char *cgroups, int64_t job_id, const char *sluid)
{
    const struct owner owner = owner_from_cgroups(cgroups);

    assert_int_equal(owner.job_id, job_id);
    assert_string_equal(owner.sluid, sluid);
}

TEST(version_1_paths_name_the_job)
{
    check("9:name=systemd:/system.slice/slurmd.service\n6:freezer:/slurm/uid_7/job_12/step_0\n", 12,
          "");
    check("5:cpu,cpuacct:/slurm_gpu01/uid_61001/job_3/step_batch/task_0\n0::/\n", 3, "");
}

TEST(version_2_paths_name_the_job)
{
    check("0::/system.slice/slurmstepd.scope/job_4/step_0/user/task_0\n", 4, "");
    check("0::/system.slice/gpu01_slurmstepd.scope/job_5/step_extern/user\n", 5, "");
    check("0::/docker.slice/docker-1f.scope/hpc.slice/slurmstepd.scope/job_6/step_0\n", 6, "");
    check("0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user\n", 0, "sEKNKTV3WPV500");
}

TEST(lookalikes_are_no_job)
{
    check("0::/system.slice/slurmstepd.scope/system\n", OWNER_NO_JOB, "");
    check("0::/system.slice/job_4\n", OWNER_NO_JOB, "");
    check("0::/user.slice/user-7.slice/user@7.service/slurmstepd.scope/job_4\n", OWNER_NO_JOB, "");
    check("6:freezer:/slurm/uid_7\n", OWNER_NO_JOB, "");
    check("", OWNER_NO_JOB, "");
}

TEST(a_job_cannot_pass_for_another_with_a_cgroup_of_its_own)
{
    check("0::/system.slice/slurmstepd.scope/job_4/step_0/slurmstepd.scope/job_9\n", 4, "");
}

TEST(recorded_processes_are_told_apart)
{
    static const int64_t expected[][2] = {
        { 49276, 4 }, { 43310, OWNER_NO_JOB }, { 67998, OWNER_NO_JOB }, { 1, OWNER_UNKNOWN }
    };
    const char *corpus = getenv("SWEAT_CORPUS");
    char *path;
    int root_fd;

    if (!corpus)
        skip();
    path = xasprintf("%s/kernel/treydock_cgroup_exporter", corpus);
    root_fd = open(path, O_PATH);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct process process = { .pid = expected[i][0] };

        owner_look_up(root_fd, &process);
        assert_int_equal(process.owner.job_id, expected[i][1]);
    }
    close(root_fd);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_paths_name_the_job),
        cmocka_unit_test(version_2_paths_name_the_job),
        cmocka_unit_test(lookalikes_are_no_job),
        cmocka_unit_test(a_job_cannot_pass_for_another_with_a_cgroup_of_its_own),
        cmocka_unit_test(recorded_processes_are_told_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
