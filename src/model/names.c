#include "model/names.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

static bool is_name_character(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= '@' && c <= 'Z') || c == '-' ||
           c == '.' || c == '_';
}

bool name_is_valid(const char *name)
{
    size_t length = 0;

    while (is_name_character(name[length]))
        length++;
    return length > 0 && length < NAME_SIZE && !name[length];
}

struct name name_of_job(const struct job *job)
{
    struct name name;
    const size_t size = sizeof(name.text);

    if (job->array_id && job->array_task >= 0)
        snprintf(name.text, size, "%" PRId64 "_%" PRId64, job->array_id, job->array_task);
    else if (job->array_id)
        snprintf(name.text, size, "%" PRId64 "_[%.64s]", job->array_id, job->array_waiting);
    else if (job->het_id)
        snprintf(name.text, size, "%" PRId64 "+%" PRId64, job->het_id, job->het_offset);
    else
        snprintf(name.text, size, "%" PRId64, job->job_id);
    return name;
}

struct name name_of_run(const struct job *job)
{
    struct name name;

    snprintf(name.text, sizeof(name.text), "%s:%" PRId64 ":%" PRId64, job->cluster, job->job_id,
             job->submit_s);
    return name;
}

struct name name_of_index(int64_t index, int64_t slice)
{
    struct name name = { "?" };

    if (index >= 0 && slice)
        snprintf(name.text, sizeof(name.text), "%" PRId64 "/%" PRId64, index, slice - 1);
    else if (index >= 0)
        snprintf(name.text, sizeof(name.text), "%" PRId64, index);
    return name;
}

struct name name_of_gpu(const char *node, int64_t index, int64_t slice)
{
    struct name name;

    snprintf(name.text, sizeof(name.text), "%s:%s", *node ? node : "?",
             name_of_index(index, slice).text);
    return name;
}

bool name_list_has_gpu(const char *list, const char *node, int64_t index, int64_t slice,
                       const char *uuid)
{
    return !list || text_list_has(list, name_of_index(index, slice).text) ||
           text_list_has(list, uuid) || text_list_has(list, name_of_gpu(node, index, slice).text);
}

static bool parse_run(const char *text, struct job_ref *ref)
{
    const size_t length = strcspn(text, ":");

    ref->kind = JOB_REF_RUN;
    snprintf(ref->cluster, sizeof(ref->cluster), "%.*s", (int)length, text);
    text += length + 1;
    return name_is_valid(ref->cluster) && number_scan(&text, &ref->id) && text_skip(&text, ":") &&
           number_parse(text, 1, INT64_MAX, &ref->part);
}

static bool parse_id(const char *text, struct job_ref *ref)
{
    if (!number_scan(&text, &ref->id))
        return false;
    if (text_skip(&text, "_[")) {
        ref->kind = JOB_REF_WAITING;
        return text_equal(text + strspn(text, "0123456789,-:%."), "]");
    }
    if (text_skip(&text, "_"))
        ref->kind = JOB_REF_TASK;
    else if (text_skip(&text, "+"))
        ref->kind = JOB_REF_COMPONENT;
    else
        return !*text;
    return number_parse(text, 0, UINT32_MAX, &ref->part);
}

int job_ref_parse(const char *text, struct job_ref *ref, struct error *err)
{
    const bool is_run = strchr(text, ':') && !strchr(text, '[');

    *ref = (struct job_ref){ .kind = JOB_REF_ID };
    if ((is_run ? parse_run(text, ref) : parse_id(text, ref)) && ref->id > 0)
        return 0;
    return error_set(err, "'%.80s' is not a job id: write 123, 123_4, 123+0 or a run id", text);
}

bool job_ref_matches(const struct job_ref *ref, const struct job *job)
{
    switch (ref->kind) {
    case JOB_REF_TASK:
        return job->array_id == ref->id && job_has_task(job, ref->part);
    case JOB_REF_WAITING:
        return job->array_id == ref->id && job->array_task < 0;
    case JOB_REF_COMPONENT:
        return job->het_id == ref->id && job->het_offset == ref->part;
    case JOB_REF_RUN:
        return job->job_id == ref->id && job->submit_s == ref->part &&
               text_equal(job->cluster, ref->cluster);
    default:
        return job->job_id == ref->id || job->array_id == ref->id || job->het_id == ref->id;
    }
}
