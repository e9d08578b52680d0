#include "reclaim/ruling.h"

#include "base/number.h"
#include "base/text.h"
#include "model/channel.h"

/* After a warning or a cancellation has failed, the job is left alone this long. */
#define RETRY_MS DAY_MS

bool ruling_threatens(const struct docket *docket)
{
    return docket->state == STATE_IDLE && !docket->reprieve &&
           (docket->mode == RECLAIM_DRY_RUN || docket->mode == RECLAIM_CANCEL);
}

static bool is_warned(const struct docket *docket)
{
    return docket->stage == DOCKET_WARNED || docket->stage == DOCKET_WARNED_AGAIN;
}

/* Only a cancellation depends on the owner's having been told. */
static bool awaits_delivery(const struct docket *docket)
{
    return is_warned(docket) && docket->mode == RECLAIM_CANCEL && ruling_threatens(docket) &&
           !docket->told_ms;
}

int64_t ruling_next_ms(const struct reclaim_settings *settings, const struct docket *docket,
                       int64_t now_ms)
{
    const int64_t told_ms =
        awaits_delivery(docket) ? now_ms : max64(docket->told_ms, docket->stepped_ms);

    if (docket->stage == DOCKET_WATCHED)
        return docket->since_ms + settings->warn_after_ms;
    if (docket->stage == DOCKET_WARNED)
        return max64(told_ms - settings->warn_after_ms, docket->since_ms) +
               settings->warn_again_after_ms;
    if (docket->stage != DOCKET_WARNED_AGAIN || !ruling_threatens(docket))
        return 0;
    return max64(docket->promised_ms,
                 max64(told_ms - settings->warn_again_after_ms, docket->since_ms) +
                     settings->cancel_after_ms);
}

int64_t ruling_cancel_ms(const struct reclaim_settings *settings, const struct docket *docket,
                         int64_t now_ms)
{
    const int64_t next_ms = ruling_next_ms(settings, docket, now_ms);
    const int64_t step_after_ms =
        docket->stage == DOCKET_WATCHED ? settings->warn_after_ms : settings->warn_again_after_ms;

    if (!next_ms || !ruling_threatens(docket))
        return 0;
    if (docket->stage == DOCKET_WARNED_AGAIN)
        return next_ms;
    return max64(docket->promised_ms,
                 max64(next_ms, now_ms) + settings->cancel_after_ms - step_after_ms);
}

void ruling_note_warning(const struct reclaim_settings *settings, struct docket *docket,
                         int64_t now_ms)
{
    docket->promised_ms = ruling_cancel_ms(settings, docket, now_ms);
    docket->stage++;
    docket->stepped_ms = now_ms;
    docket->told_ms = docket->delivery_id = docket->has_failed = docket->ready_ms = 0;
}

static void void_warnings(struct docket *docket)
{
    docket->stage = DOCKET_WATCHED;
    docket->stepped_ms = docket->record_id = docket->delivery_id = 0;
    docket->told_ms = docket->has_failed = docket->promised_ms = docket->ready_ms = 0;
}

/* A hold is recorded once the job would have gone but for it, and only once. */
static struct ruling hold_back(const struct reclaim_settings *settings, struct docket *docket,
                               enum hold hold, int64_t now_ms)
{
    const int64_t due_ms =
        is_warned(docket) ? docket->promised_ms : docket->since_ms + settings->cancel_after_ms;
    const int64_t bit = INT64_C(1) << hold;

    docket->hold = hold;
    docket->ready_ms = 0;
    if (!ruling_threatens(docket) || docket->stage > DOCKET_WARNED_AGAIN || now_ms < due_ms ||
        docket->recorded & bit)
        return (struct ruling){ STEP_NONE, HOLD_NONE };
    docket->recorded |= bit;
    return (struct ruling){ STEP_NONE, hold };
}

/* Returns the reprieve, once, when it is all that keeps the job from being cancelled. It outlasts
 * lulls, and the warnings given meanwhile threatened nothing, so they do not count afterwards. */
static enum hold follow_reprieve(const struct reclaim_settings *settings, struct docket *docket,
                                 const struct sighting *sighting)
{
    const bool matters = docket->mode != RECLAIM_WARN && is_warned(docket) &&
                         (docket->promised_ms || docket->stage == DOCKET_WARNED_AGAIN);

    if (sighting->reprieve && docket->state == STATE_IDLE) {
        docket->reprieve = sighting->reprieve;
        docket->reprieved_ms = sighting->until_ms;
        docket->promised_ms = 0;
    } else if (docket->reprieve &&
               sighting->until_ms >= docket->reprieved_ms + settings->warn_after_ms) {
        docket->reprieve = docket->recorded = 0;
        if (ruling_threatens(docket))
            void_warnings(docket);
    }
    if (!docket->reprieve || !matters || docket->recorded & INT64_C(1) << docket->reprieve)
        return HOLD_NONE;
    docket->recorded |= INT64_C(1) << docket->reprieve;
    return docket->reprieve;
}

static struct ruling go_on(const struct reclaim_settings *settings, struct docket *docket,
                           int64_t allowance, int64_t now_ms)
{
    const int64_t next_ms = ruling_next_ms(settings, docket, now_ms);

    if (awaits_delivery(docket))
        return hold_back(settings, docket, docket->has_failed ? HOLD_UNDELIVERED : HOLD_IN_THE_MAIL,
                         now_ms);
    docket->hold = HOLD_NONE;
    if (!next_ms || now_ms < next_ms) {
        docket->ready_ms = 0;
        return (struct ruling){ STEP_NONE, HOLD_NONE };
    }
    if (docket->stage == DOCKET_WARNED_AGAIN && allowance <= 0)
        return hold_back(settings, docket, HOLD_CAP, now_ms);
    docket->ready_ms = docket->ready_ms ? docket->ready_ms : now_ms;
    return (struct ruling){ docket->stage == DOCKET_WARNED_AGAIN ? STEP_CANCEL : STEP_WARN,
                            HOLD_NONE };
}

struct ruling ruling_make(const struct reclaim_settings *settings, struct docket *docket,
                          const struct sighting *sighting, int64_t allowance, int64_t now_ms)
{
    const enum state state = sighting_state(sighting);
    bool was_threatened;
    enum hold reprieve;
    struct ruling ruling;

    if (docket->stage == DOCKET_CANCELLING || docket->stage == DOCKET_CANCELLED)
        return (struct ruling){ STEP_NONE, HOLD_NONE };
    if (settings->mode == RECLAIM_OFF ||
        (!docket->since_ms && state != STATE_IDLE && state != STATE_HUNG))
        return (struct ruling){ STEP_CLOSE, HOLD_NONE };
    if (!docket->since_ms) {
        docket->state = state;
        docket->since_ms = sighting->since_ms;
        docket->breaks_ms = sighting->breaks_ms;
    }
    /* A warning counts only in the mode that it was given in, and for the owner who got it. */
    if (docket->mode != settings->mode ||
        (docket->owner && sighting->owner && docket->owner != sighting->owner) ||
        (docket->has_failed && now_ms >= docket->stepped_ms + RETRY_MS)) {
        void_warnings(docket);
        docket->recorded = 0;
    }
    docket->mode = settings->mode;
    docket->owner = sighting->owner ? sighting->owner : docket->owner;
    was_threatened = is_warned(docket) && ruling_threatens(docket);
    /* A diagnosis that starts again from a checkpoint shows work that is long past. */
    if (state == STATE_WORKING && sighting->until_ms > docket->since_ms)
        return (struct ruling){ STEP_CLOSE, was_threatened ? HOLD_WORKED : HOLD_NONE };
    if (sighting->hold && sighting->hold <= HOLD_EXEMPT_INTERACTIVE)
        void_warnings(docket);
    if (sighting->hold || (state != STATE_IDLE && state != STATE_HUNG))
        return hold_back(settings, docket, sighting->hold ? sighting->hold : HOLD_UNKNOWN, now_ms);
    if (state != docket->state || sighting->breaks_ms > docket->breaks_ms ||
        (state == STATE_IDLE && sighting->since_ms > docket->since_ms)) {
        void_warnings(docket);
        docket->state = state;
        docket->since_ms = sighting->until_ms;
        docket->breaks_ms = sighting->breaks_ms;
        docket->hold = docket->reprieve = docket->recorded = 0;
        return (struct ruling){ STEP_NONE, was_threatened ? HOLD_BROKEN : HOLD_NONE };
    }
    /* Late frames may have filled a gap. */
    docket->breaks_ms = sighting->breaks_ms;
    reprieve = follow_reprieve(settings, docket, sighting);
    ruling = go_on(settings, docket, allowance, now_ms);
    ruling.spared = reprieve ? reprieve : ruling.spared;
    return ruling;
}

static int check_channels(const char *list, struct error *err)
{
    struct strings channels = { 0 };
    int result = 0;

    strings_split(&channels, list, ", ");
    for (size_t i = 0; result == 0 && i < channels.count; i++) {
        enum channel_kind kind;
        const char *address;

        result = channel_parse(channels.items[i], &kind, &address, err);
        if (result == 0 && text_equal(channels.items[i], CHANNEL_OWNER))
            result = error_set(err, "the owner is told anyway; name only further channels");
        else if (result == 0 && kind == CHANNEL_ALERTMANAGER)
            result = error_set(err, "Alertmanager takes alerts, and these are notices");
    }
    strings_free(&channels);
    return result < 0 ? error_wrap(err, "[reclaim] notify") : 0;
}

int ruling_check_settings(const struct settings *settings, struct error *err)
{
    const struct reclaim_settings *own = &settings->reclaim;

    if (own->warn_again_after_ms <= own->warn_after_ms)
        return error_set(err, "[reclaim] warn_again_after (%s) must be longer than warn_after (%s)",
                         clock_duration_label(own->warn_again_after_ms / SECOND_MS).text,
                         clock_duration_label(own->warn_after_ms / SECOND_MS).text);
    if (own->cancel_after_ms <= own->warn_again_after_ms)
        return error_set(err,
                         "[reclaim] cancel_after (%s) must be longer than warn_again_after (%s)",
                         clock_duration_label(own->cancel_after_ms / SECOND_MS).text,
                         clock_duration_label(own->warn_again_after_ms / SECOND_MS).text);
    if (own->mode != RECLAIM_OFF && settings->slurm.poll == TOGGLE_OFF)
        return error_set(
            err, "[reclaim] mode = %s needs a hub that polls Slurm, but [slurm] poll is off",
            settings_reclaim_mode_name(own->mode));
    if (!*settings->mail.server &&
        (own->mode == RECLAIM_CANCEL || (own->mode == RECLAIM_WARN && !*own->notify)))
        return error_set(err,
                         "[reclaim] mode = %s warns owners by mail, but [mail] server is not set",
                         settings_reclaim_mode_name(own->mode));
    return check_channels(own->notify, err);
}
