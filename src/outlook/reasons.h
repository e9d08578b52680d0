/* What Slurm's reasons for a wait mean, from 22.05 to 25.11. */
#pragma once

#include "base/json.h"
#include "model/bid.h"
#include "model/job.h"

/* A kind of limit. */
struct rule {
    const char *pattern; /* the code without its prefix and suffix, with * for the resource */
    const char *key;     /* as in struct quota */
    const char *name;    /* as sacctmgr takes it */
    enum scope {
        SCOPE_GROUP, /* every job under the association, or with the QOS */
        SCOPE_USER,
        SCOPE_ACCOUNT,
        SCOPE_JOB,
    } scope;
    enum gauge {
        GAUGE_HELD,        /* resources of running jobs */
        GAUGE_RUNNING,     /* jobs */
        GAUGE_SUBMITTED,   /* jobs, pending ones too */
        GAUGE_TO_RUN,      /* resources times the minutes that running jobs have left */
        GAUGE_SPENT,       /* resources times minutes, of past jobs too */
        GAUGE_SPENT_WALL,  /* minutes */
        GAUGE_JOB,         /* one job's resources */
        GAUGE_JOB_NODE,    /* the same for each node */
        GAUGE_JOB_MINUTES, /* the same times its time limit */
        GAUGE_JOB_WALL,
        GAUGE_JOB_LEAST,
    } gauge;
};

/* The limit that a code names. */
struct breach {
    const struct rule *rule;
    bool is_of_qos;    /* or else of an association */
    const char *tres;  /* "" for none, a name, a prefix such as "gres/", or NULL for any other */
    const char *words; /* for that resource */
};

/* False if the code names no particular limit. */
bool reason_breach(const char *code, struct breach *breach);

/* Whether the scheduler would give the job nodes now if it had them. */
bool reason_lets_compete(const struct job *job, const struct bid *bid, int64_t now_s);

/* Adds "code", "detail", "meaning" and "advice". bid may be NULL. */
void reason_put(json_t *object, const struct job *job, const struct bid *bid);
