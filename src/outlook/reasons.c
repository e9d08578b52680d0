#include "outlook/reasons.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

#define TELL "tell the cluster's administrators"
#define ASK_LESS "wait, or ask for less time or fewer resources, so that it fits into a gap sooner"
#define RELEASE "scontrol release JOB"
#define OTHER_PARTITION "move it: scontrol update job=JOB partition=NAME"
#define SEE_LIMITS "see the limits with: scontrol show assoc_mgr flags=assoc,qos"
#define LAST_RUN "see `sweat job JOB` and the job's output"

struct reason {
    const char *codes; /* joined by commas */
    bool competes;
    const char *meaning;
    const char *advice; /* JOB stands for the job's id */
};

static const struct reason reasons[] = {
    { "None", true, "The scheduler has not looked at it yet.", "ask again in a minute" },
    { "Priority", true, "Jobs that come before it in the queue are waiting too.", ASK_LESS },
    { "Resources", true, "It is waiting for enough of its nodes to become free.", ASK_LESS },
    { "SchedDefer", true, "The scheduler is set to leave new jobs for its next round.", NULL },
    { "ReqNodeNotAvail", true, "Nodes that it needs are down, drained or reserved.",
      "wait for them, or loosen --nodelist, --constraint or the GPU type" },
    { "NodeDown", true, "A node that it needs, or that it ran on, is down.",
      "wait, or ask for other nodes" },
    { "Constraints", true, "No nodes with the features that it asks for can be had now.",
      "wait, or loosen --constraint" },
    { "Dependency", false, "It waits for other jobs.",
      "wait for them, or drop the condition: scontrol update job=JOB dependency=" },
    { "DependencyNeverSatisfied", false,
      "A job that it depends on did not end as required, so it will never start by itself.",
      "cancel it, or drop the condition: scontrol update job=JOB dependency=" },
    { "JobHeldUser", false, "It is held, and its owner may release it.", RELEASE },
    { "JobHeldAdmin", false, "An administrator, or Slurm itself, has put it on hold.",
      "ask an administrator to release it" },
    { "JobHoldMaxRequeue", false, "It was requeued as often as the cluster allows, and is held.",
      "find out why it fails to start; then " RELEASE },
    { "BeginTime", false,
      "Its earliest start is still to come: it was given --begin, or was requeued just now.",
      "wait, or: scontrol update job=JOB starttime=now" },
    { "JobArrayTaskLimit", false, "As many of the array's tasks are running as its % allows.",
      "wait, or raise that: scontrol update job=JOB arraytaskthrottle=N" },
    { "Licenses", false, "Licenses that it asks for are in use.",
      "see them with: scontrol show licenses" },
    { "Reservation", false, "Its reservation has not begun, or has no room for it.",
      "see it with: scontrol show reservation" },
    { "ReservationDeleted", false, "Its reservation was deleted, so it is held.",
      "scontrol update job=JOB reservation= and then " RELEASE },
    { "ReservationInvalid", false, "It may not use the reservation that it names.",
      "name another: scontrol update job=JOB reservation=NAME" },
    { "PartitionTimeLimit", false,
      "Its time limit is longer than its partition allows, so it cannot start as it is.",
      "shorten it (scontrol update job=JOB timelimit=TIME), or use another partition" },
    { "PartitionNodeLimit", false,
      "It asks for more nodes, or fewer, than its partition allows or has in service.",
      "change the number of nodes, or " OTHER_PARTITION },
    { "PartitionDown", false, "Its partition is down: it takes jobs, but starts none.",
      "wait, or " OTHER_PARTITION },
    { "PartitionInactive", false, "Its partition is inactive, and starts no jobs.",
      OTHER_PARTITION },
    { "PartitionConfig", false, "It asks for something that its partition does not allow or have.",
      "compare it with `scontrol show partition`, and submit it again" },
    { "MaxMemPerLimit", false, "It asks for more memory per core or node than is allowed.",
      "ask for less memory, or for more cores" },
    { "BadConstraints", false,
      "No set of nodes can give it what it asks for, so it cannot start as it is.",
      "check its features, GPUs, cores and memory, and submit it again" },
    { "AccountNotAllowed", false, "Its partition does not admit its account.", OTHER_PARTITION },
    { "QOSNotAllowed", false, "Its partition or its association does not admit its QOS.",
      "choose another: scontrol update job=JOB qos=NAME" },
    { "InvalidAccount", false, "Its account does not exist, or its owner is not in it.",
      "choose another: scontrol update job=JOB account=NAME" },
    { "InvalidQOS", false, "Its QOS does not exist, or its owner may not use it.",
      "choose another: scontrol update job=JOB qos=NAME" },
    { "QOSUsageThreshold", false, "Its account has used more than its QOS's threshold allows.",
      "wait for that usage to decay, or use another QOS" },
    { "AccountingPolicy", false, "A limit is in the way, and Slurm does not say which.",
      SEE_LIMITS },
    { "AssociationJobLimit,QOSJobLimit", false, "A limit on the number of jobs has been reached.",
      SEE_LIMITS },
    { "AssociationResourceLimit,QOSResourceLimit", false, "A limit on resources has been reached.",
      SEE_LIMITS },
    { "AssociationTimeLimit,QOSTimeLimit", false, "A limit on time has been reached.", SEE_LIMITS },
    { "Cleaning", false, "It was requeued, and its last run is still being cleared away.",
      "if this lasts for more than a few minutes, " TELL },
    { "Prolog", false, "The cluster's start-up script for it is still running.",
      "if this lasts for more than a few minutes, " TELL },
    { "FrontEndDown", false, "No front-end node is up to launch it.", TELL },
    { "FedJobLock", false, "The federation's clusters are settling which of them runs it.", NULL },
    { "BurstBufferResources", false, "The burst buffer has no room for it yet.",
      "wait, or ask for a smaller buffer" },
    { "BurstBufferStageIn", false, "Its files are being copied into the burst buffer.", NULL },
    { "BurstBufferOperation", false, "An operation on its burst buffer failed.",
      "check its burst buffer directives, or " TELL },
    { "PowerNotAvail,PowerReserved", false, "It would take the cluster over its power budget.",
      "wait, or ask for fewer nodes" },
    { "MaxPoweredUpNodes", false, "It needs nodes switched on, and as many are on as is allowed.",
      "wait, or ask for fewer nodes" },
    { "MpiPortsBusy", false, "The network ports that it needs for MPI are in use.", NULL },
    { "NvidiaImexChannels", false, "No NVIDIA IMEX channel is free for it.", NULL },
    { "DeadLine", false, "It can no longer finish before its --deadline.",
      "submit it again with a later deadline or less time" },
    { "SystemFailure", false, "Slurm, a file system or the network failed under it.", TELL },
    { "JobLaunchFailure", false, "It could not be launched on its nodes.",
      "check its working folder and output path; then " RELEASE },
    { "NonZeroExitCode", false, "Its last run ended with an error.", LAST_RUN },
    { "RaisedSignal", false, "Its last run was ended by a signal.", LAST_RUN },
    { "OutOfMemory", false, "Its last run ran out of memory.", "ask for more with --mem" },
    { "TimeLimit", false, "Its last run reached its time limit.", LAST_RUN },
    { "InactiveLimit", false, "Its last run was ended since srun or salloc stopped answering.",
      LAST_RUN },
};

/* Free text, which squeue shows in the code's place. Here codes is a piece of that text. */
static const struct reason details[] = {
    { "Reserved for maintenance", true,
      "It would not end before its nodes are taken for maintenance.",
      "wait until that is over, or shorten its time limit so that it ends before" },
    { "May be reserved for other job", true,
      "Its nodes are being kept for another job, or for a reservation.", ASK_LESS },
    { "UnavailableNodes", true,
      "Nodes that it needs are down, drained, or kept for jobs that come first. Slurm's list may "
      "include some that it has no use for.",
      "wait for them, or loosen --nodelist, --constraint or the GPU type" },
    { "Nodes required for job are DOWN", true,
      "Its nodes are down, drained, or kept for jobs of a partition that comes first.", ASK_LESS },
    { "launch failed requeued held", false, "It could not be launched on its nodes, and is held.",
      RELEASE "; if it happens again, " TELL },
    { "env retrieval failed", false, "Its owner's login environment could not be read on the node.",
      "check the shell's start-up files; then " RELEASE },
    { "requeued in held state", false, "It was requeued and held, by request or by its exit code.",
      RELEASE },
    { "requeued in special exit", false, "It was requeued and held for its exit code.", RELEASE },
};

static const struct rule rules[] = {
    { "Grp*", "GrpTRES", "GrpTRES", SCOPE_GROUP, GAUGE_HELD },
    { "Grp*Minutes", "GrpTRESMins", "GrpTRESMins", SCOPE_GROUP, GAUGE_SPENT },
    { "Grp*RunMinutes", "GrpTRESRunMins", "GrpTRESRunMins", SCOPE_GROUP, GAUGE_TO_RUN },
    { "GrpJobs", "GrpJobs", "GrpJobs", SCOPE_GROUP, GAUGE_RUNNING },
    { "GrpSubmitJobs", "GrpSubmitJobs", "GrpSubmitJobs", SCOPE_GROUP, GAUGE_SUBMITTED },
    { "GrpWall", "GrpWall", "GrpWall", SCOPE_GROUP, GAUGE_SPENT_WALL },
    { "MaxJobs", "MaxJobs", "MaxJobs", SCOPE_USER, GAUGE_RUNNING },
    { "MaxSubmitJob", "MaxSubmitJobs", "MaxSubmitJobs", SCOPE_USER, GAUGE_SUBMITTED },
    { "Max*PerUser", "MaxTRESPU", "MaxTRESPerUser", SCOPE_USER, GAUGE_HELD },
    { "Max*RunMinsPerUser", "MaxTRESRunMinsPU", "MaxTRESRunMinsPerUser", SCOPE_USER, GAUGE_TO_RUN },
    { "MaxJobsPerUser", "MaxJobsPU", "MaxJobsPerUser", SCOPE_USER, GAUGE_RUNNING },
    { "MaxSubmitJobPerUser", "MaxSubmitJobsPU", "MaxSubmitJobsPerUser", SCOPE_USER,
      GAUGE_SUBMITTED },
    { "Max*PerAccount", "MaxTRESPA", "MaxTRESPerAccount", SCOPE_ACCOUNT, GAUGE_HELD },
    { "Max*RunMinsPerAccount", "MaxTRESRunMinsPA", "MaxTRESRunMinsPerAccount", SCOPE_ACCOUNT,
      GAUGE_TO_RUN },
    { "MaxJobsPerAccount", "MaxJobsPA", "MaxJobsPerAccount", SCOPE_ACCOUNT, GAUGE_RUNNING },
    { "MaxSubmitJobsPerAccount", "MaxSubmitJobsPA", "MaxSubmitJobsPerAccount", SCOPE_ACCOUNT,
      GAUGE_SUBMITTED },
    { "Max*PerJob", "MaxTRESPJ", "MaxTRESPerJob", SCOPE_JOB, GAUGE_JOB },
    { "Max*PerNode", "MaxTRESPN", "MaxTRESPerNode", SCOPE_JOB, GAUGE_JOB_NODE },
    { "Max*MinutesPerJob", "MaxTRESMinsPJ", "MaxTRESMinsPerJob", SCOPE_JOB, GAUGE_JOB_MINUTES },
    { "MaxWallDurationPerJob", "MaxWallPJ", "MaxWall", SCOPE_JOB, GAUGE_JOB_WALL },
    { "Min*", "MinTRESPJ", "MinTRESPerJob", SCOPE_JOB, GAUGE_JOB_LEAST },
};

static const struct {
    const char *word, *tres, *words;
} resources[] = {
    { "", "", "" },
    { "Cpu", "cpu", "CPUs" },
    { "Mem", "mem", "memory" },
    { "Memory", "mem", "memory" },
    { "Node", "node", "nodes" },
    { "GRES", "gres/", "GPUs (or another generic resource)" },
    { "Billing", "billing", "billing units" },
    { "Energy", "energy", "energy" },
    { "License", "license/", "licenses" },
    { "BB", "bb/", "burst buffer space" },
    { "Unknown", NULL, "some resource" },
};

/* Slurm's codes spell the same word in several ways, and not all have a suffix. */
static bool code_fits(const char *code, const char *pattern, const char *resource)
{
    const size_t head = strcspn(pattern, "*");
    char spelled[64];
    int length;

    if (!pattern[head] != !*resource)
        return false;
    length = snprintf(spelled, sizeof(spelled), "%.*s%s%s", (int)head, pattern, resource,
                      pattern + head + (pattern[head] != '\0'));
    return strncasecmp(code, spelled, length) == 0 &&
           (!code[length] || text_list_has("Limit,NotSatisfied", code + length));
}

bool reason_breach(const char *code, struct breach *breach)
{
    const bool is_of_qos = !text_skip(&code, "Assoc");

    text_skip(&code, "QOS");
    if (strncmp(code, "Grp", 3) != 0 && strncmp(code, "Max", 3) != 0 &&
        strncmp(code, "Min", 3) != 0)
        return false;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        for (size_t i = 0; i < COUNT_OF(resources); i++) {
            if (code_fits(code, rule->pattern, resources[i].word)) {
                *breach = (struct breach){ rule, is_of_qos, resources[i].tres, resources[i].words };
                return true;
            }
        }
    }
    return false;
}

static const char *code_of(const struct job *job)
{
    return *job->reason ? job->reason : "None";
}

static const struct reason *find_code(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (text_list_has(reasons[i].codes, code))
            return &reasons[i];
    }
    return NULL;
}

/* Slurm may leave the text of an earlier reason in place, so it must agree with the code. */
static const struct reason *find(const struct job *job, const struct bid *bid)
{
    const struct reason *coded = find_code(code_of(job));
    const bool is_held = bid && !bid->priority;

    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (strstr(job->reason, details[i].codes) ||
            (bid && strstr(bid->detail, details[i].codes) &&
             (details[i].competes ? coded && coded->competes : is_held)))
            return &details[i];
    }
    return coded;
}

/* A code that is not known here may be a new kind of limit, which all have "Max" or "Grp". */
bool reason_lets_compete(const struct job *job, const struct bid *bid, int64_t now_s)
{
    const struct reason *reason;

    if (!bid->priority || bid->eligible_s > now_s + 1 || (!*job->reason && *bid->dependency))
        return false;
    reason = find(job, bid);
    return reason ? reason->competes
                  : !strstr(job->reason, "Max") && !strstr(job->reason, "Grp") &&
                        !strstr(job->reason, "QOS");
}

static void describe_breach(const struct breach *breach, struct buf *meaning, const char **advice)
{
    static const char wait[] = "wait for those jobs to end, or end one that is not needed";
    static const char shrink[] = "it cannot start as it is: ask for less, or use another QOS";
    static const char budget[] = "ask for less time, or ask an administrator for more";
    static const struct {
        const char *before, *after, *advice;
    } gauges[] = {
        [GAUGE_HELD] = { "the ", " in use at once", wait },
        [GAUGE_RUNNING] = { "the jobs running at once", "", wait },
        [GAUGE_SUBMITTED] = { "the jobs in the queue at once", "", wait },
        [GAUGE_TO_RUN] = { "the ", " in use, times the time that their jobs have left",
                           "wait as those jobs run down, or ask for less time" },
        [GAUGE_SPENT] = { "the ", " used so far, times the time", budget },
        [GAUGE_SPENT_WALL] = { "the run time used so far", "", budget },
        [GAUGE_JOB] = { "the ", " of one job", shrink },
        [GAUGE_JOB_NODE] = { "the ", " that a job has on each node", shrink },
        [GAUGE_JOB_MINUTES] = { "the ", " of one job, times its time limit", shrink },
        [GAUGE_JOB_WALL] = { "the time of one job", "",
                             "shorten it: scontrol update job=JOB timelimit=TIME" },
        [GAUGE_JOB_LEAST] = { "the ", " that a job must at least ask for",
                              "it cannot start as it is: ask for more, or use another QOS" },
    };
    const struct rule *rule = breach->rule;

    buf_printf(meaning, "It is stopped by %s limit on %s%s%s%s.",
               breach->is_of_qos ? "a QOS's" : "a user's or an account's",
               gauges[rule->gauge].before, breach->words, gauges[rule->gauge].after,
               rule->scope == SCOPE_USER      ? ", for each user"
               : rule->scope == SCOPE_ACCOUNT ? ", for each account"
                                              : "");
    *advice = gauges[rule->gauge].advice;
}

static void put_advice(json_t *object, const char *advice, const struct job *job)
{
    struct buf text = { 0 };

    while (advice && *advice) {
        if (!text_skip(&advice, "JOB"))
            buf_putc(&text, *advice++);
        else if (job->array_id && job->array_task >= 0)
            buf_printf(&text, "%" PRId64 "_%" PRId64, job->array_id, job->array_task);
        else
            buf_printf(&text, "%" PRId64, job->job_id);
    }
    json_put_text(object, "advice", buf_text(&text));
    buf_free(&text);
}

void reason_put(json_t *object, const struct job *job, const struct bid *bid)
{
    const struct reason *reason = find(job, bid);
    const char *advice = reason ? reason->advice : NULL;
    struct buf meaning = { 0 };
    struct breach breach;

    if (reason)
        buf_puts(&meaning, reason->meaning);
    else if (reason_breach(job->reason, &breach))
        describe_breach(&breach, &meaning, &advice);
    json_put_text(object, "code", code_of(job));
    json_put_text(object, "detail",
                  bid && !text_equal(bid->detail, job->reason) ? bid->detail : "");
    json_put_text(object, "meaning", buf_text(&meaning));
    put_advice(object, advice, job);
    buf_free(&meaning);
}
