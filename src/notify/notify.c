#include "notify/notify.h"

#include "base/text.h"
#include "model/channel.h"
#include "notify/internal.h"

void notify_setup(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void notify_cleanup(void)
{
    curl_global_cleanup();
}

int notify_check_channel(const struct settings *settings, const char *channel, struct error *err)
{
    enum channel_kind kind;
    const char *address;

    if (channel_parse(channel, &kind, &address, err) < 0)
        return -1;
    if (kind != CHANNEL_MAIL)
        return web_check_url(address, err);
    if (!text_equal(channel, CHANNEL_OWNER) && !address_is_valid(address))
        return error_set(err, "mail: takes one address, or the word owner");
    if (!*settings->mail.server)
        return error_set(err, "the hub cannot send mail: its settings have no [mail] server");
    return 0;
}

int notify_check_settings(const struct settings *settings, struct error *err)
{
    struct strings channels = { 0 };
    int result = 0;

    if (mail_check_settings(&settings->mail, err) < 0 ||
        web_check_settings(&settings->alerts, err) < 0)
        return -1;
    if (settings->digest.enabled && notify_check_channel(settings, CHANNEL_OWNER, err) < 0)
        return error_wrap(err, "[digest] enabled");
    strings_split(&channels, settings->alerts.notify, ", ");
    for (size_t i = 0; result == 0 && i < channels.count; i++) {
        if (notify_check_channel(settings, channels.items[i], err) < 0)
            result = error_wrap(err, "[alerts] notify, channel %zu", i + 1);
    }
    strings_free(&channels);
    return result;
}

static json_t *webhook_body(const struct delivery *delivery)
{
    json_t *body = json_copy(delivery->letter.message);

    json_put_text(body, "delivery", delivery->key);
    return body;
}

void notify_send(struct attempt *attempt)
{
    const struct delivery *delivery = attempt->delivery;
    enum channel_kind kind;
    const char *address;

    if (channel_parse(delivery->letter.channel, &kind, &address, &attempt->err) < 0 ||
        notify_check_channel(attempt->settings, delivery->letter.channel, &attempt->err) < 0) {
        attempt->is_refused = true;
    } else if (delivery->id && !json_is_object(delivery->letter.message)) {
        attempt->is_refused = true;
        error_format(&attempt->err, "the stored message is damaged");
    } else if (kind == CHANNEL_MAIL) {
        mail_send(attempt, address);
    } else if (kind == CHANNEL_ALERTMANAGER) {
        char *url = alertmanager_url(address);

        web_post(attempt, url,
                 alertmanager_body(delivery, attempt->now_ms, attempt->settings->alerts.resend_ms));
        free(url);
    } else {
        web_post(attempt, address,
                 kind == CHANNEL_SLACK ? slack_body(delivery->letter.message)
                                       : webhook_body(delivery));
    }
}
