#include "model/delivery.h"

void delivery_free(struct delivery *delivery)
{
    free(delivery->key);
    letter_free(&delivery->letter);
    json_decref(delivery->echoes);
    *delivery = (struct delivery){ 0 };
}

static void narrow(json_t *shared, const json_t *subject, bool is_first)
{
    static const char *const keys[] = { "node", "gpu", "job", "user", "account" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = json_text_at(subject, keys[i]);

        if (is_first && *value)
            json_put_text(shared, keys[i], value);
        else if (strcmp(json_text_at(shared, keys[i]), value) != 0)
            json_object_del(shared, keys[i]);
    }
}

/* An alert's subjects are together, from *at on. A long list may have been cut short. */
static void put_shared(json_t *echo, const json_t *subjects, size_t *at)
{
    json_t *shared = json_put_object(echo, "shared");
    const int64_t id = json_int_at(echo, "id");
    int64_t count = 0;

    for (; json_int_at(json_array_get(subjects, *at), "alert") == id && id; ++*at)
        narrow(shared, json_array_get(subjects, *at), count++ == 0);
    if (count < json_int_at(echo, "subject_count"))
        json_object_clear(shared);
    if (!json_object_get(shared, "node"))
        json_object_del(shared, "gpu");
}

json_t *delivery_echoes(const json_t *message)
{
    static const char *const keys[] = { "rule", "severity", "when" };
    json_t *echoes = json_array();
    const json_t *alert;
    size_t at = 0;
    size_t i;

    json_array_foreach (json_at(message, "alerts"), i, alert) {
        json_t *echo = json_deep_copy(alert);

        for (size_t k = 0; k < COUNT_OF(keys); k++)
            json_put_text(echo, keys[k], json_text_at(message, keys[k]));
        put_shared(echo, json_at(message, "subjects"), &at);
        json_array_append_new(echoes, echo);
    }
    return echoes;
}
