#include "hub/roster.h"

static void destroy(struct entry *entry)
{
    stored_run_free(&entry->stored);
    diagnose_destroy(entry->diagnosis);
    strings_free(&entry->nodes);
    free(entry);
}

void roster_load(struct roster *roster, struct store *store)
{
    struct stored_runs open = { 0 };

    store_find_open_runs(store, &open);
    vec_each (stored, &open)
        roster_adopt(roster, stored);
    stored_runs_free(&open);
    roster->has_news = true;
}

void roster_free(struct roster *roster)
{
    vec_each (entry, &roster->entries)
        destroy(*entry);
    vec_free(&roster->entries);
    map_free(&roster->by_run, NULL);
    roster->cursor = 0;
}

struct entry *roster_find(const struct roster *roster, const struct job *job)
{
    return map_get(&roster->by_run, name_of_run(job).text);
}

struct entry *roster_adopt(struct roster *roster, struct stored_run *stored)
{
    struct entry *entry = roster_find(roster, &stored->run.job);

    if (entry)
        return entry;
    entry = xcalloc(1, sizeof(*entry));
    entry->stored = *stored;
    *stored = (struct stored_run){ 0 };
    *vec_push(&roster->entries) = entry;
    map_put(&roster->by_run, name_of_run(&entry->stored.run.job).text, entry);
    return entry;
}

void roster_reopen(struct entry *entry, struct store *store, int64_t from_ms)
{
    /* What the diagnosis has not reached yet cannot be wrong. */
    if (entry->diagnosis && from_ms >= diagnose_until_ms(entry->diagnosis))
        return;
    store_reopen_run(store, entry->stored.run.id, from_ms);
    entry->stored.judged = false;
    diagnose_destroy(entry->diagnosis);
    entry->diagnosis = NULL;
}

void roster_sweep(struct roster *roster)
{
    size_t kept = 0;

    vec_each (item, &roster->entries) {
        struct entry *entry = *item;

        if (entry->stored.run.listed || !entry->stored.judged) {
            roster->entries.items[kept++] = entry;
            continue;
        }
        map_remove(&roster->by_run, name_of_run(&entry->stored.run.job).text);
        destroy(entry);
    }
    roster->entries.count = kept;
}
