/* The catalogue's metrics under Prometheus's conventions, for /metrics and for remote write. */
#pragma once

#include "model/metric.h"

/* It is 1 for each job that holds a GPU. */
#define EXPOSED_JOB_INFO "sweat_gpu_job_info"

struct exposed {
    char name[64]; /* such as sweat_gpu_sm_clock_hertz */
    double scale;  /* from the catalogue's unit to the name's */
    bool is_counter;
};

/* Names are released, and series in VictoriaMetrics are found by them: they never change. */
const struct exposed *exposed_as(enum metric metric);

/* METRIC_NONE if no metric has that name. */
enum metric exposed_metric(const char *name);
