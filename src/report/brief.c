/* A brief is stored: its texts, each with its NUL, then its numbers, its amounts and its states. A
 * release that changes any of this, or how a digest is worked out, has its schema step empty them.
 */
#include "report/brief.h"

#define AT(member) offsetof(struct brief, digest.member)
#define MEMBER(type, brief, offset) (*(type *)((char *)(brief) + (offset)))

static const size_t texts[] = {
    AT(job.cluster), AT(job.state),    AT(job.reason),        AT(job.name),
    AT(job.user),    AT(job.account),  AT(job.partition),     AT(job.qos),
    AT(job.nodes),   AT(job.gpu_type), AT(job.array_waiting),
};

static const size_t numbers[] = {
    AT(job.job_id),
    AT(job.submit_s),
    AT(job.start_s),
    AT(job.end_s),
    AT(job.uid),
    AT(job.node_count),
    AT(job.cpu_count),
    AT(job.gpu_count),
    AT(job.time_limit_s),
    AT(job.exit_code),
    AT(job.array_id),
    AT(job.array_task),
    AT(job.het_id),
    AT(job.het_offset),
    AT(job.is_interactive),
    AT(elapsed_s),
    offsetof(struct brief, origin_s),
};

static const size_t amounts[] = {
    AT(tally.unused_ms),
    AT(tally.figures[FIGURE_UTIL].covered_ms),
    AT(tally.figures[FIGURE_UTIL].sum),
};

void brief_encode(struct buf *out, const struct brief *brief)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = MEMBER(char *, brief, texts[i]);

        buf_append(out, text, strlen(text) + 1);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_put_int(out, MEMBER(int64_t, brief, numbers[i]));
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        wire_put_real(out, MEMBER(double, brief, amounts[i]));
    for (int state = 0; state < STATE_COUNT; state++)
        wire_put_real(out, brief->digest.tally.state_ms[state]);
    wire_put_uint(out, brief->digest.has_verdict);
}

bool brief_decode(struct wire body, int64_t run_id, struct brief *brief)
{
    struct job *job = &brief->digest.job;

    *brief = (struct brief){ .digest.first_run_id = run_id };
    job->sluid = job->output = job->errors = job->mail_user = "";
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const size_t length = strnlen((const char *)body.at, body.left);

        if (length == body.left)
            return false;
        MEMBER(char *, brief, texts[i]) = (char *)body.at;
        body.at += length + 1;
        body.left -= length + 1;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        MEMBER(int64_t, brief, numbers[i]) = wire_int(&body);
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        MEMBER(double, brief, amounts[i]) = wire_real(&body);
    for (int state = 0; state < STATE_COUNT; state++)
        brief->digest.tally.state_ms[state] = wire_real(&body);
    brief->digest.has_verdict = wire_uint(&body);
    return !body.failed && !body.left;
}
