/* Which GPUs were in which node, and when. All of it is in memory too.
 *
 * The ends of placements move with every frame, and are written only now and then: at start-up
 * each node's newest frame brings them up to date again. */
#include "base/number.h"
#include "base/text.h"
#include "store/internal.h"

#define RECORD_GPU 1

static struct store_node *add_node(struct store *store, int64_t id, const char *name)
{
    struct store_node *node = xcalloc(1, sizeof(*node));

    node->id = id;
    node->name = xstrdup(name);
    *vec_push(&store->nodes) = node;
    map_put(&store->nodes_by_name, name, node);
    return node;
}

static void add_gpu(struct store *store, int64_t id, const char *uuid)
{
    int64_t *slot = xcalloc(1, sizeof(*slot));

    *slot = id;
    map_put(&store->gpus_by_uuid, uuid, slot);
}

int64_t inventory_gpu_id(const struct store *store, const char *uuid)
{
    const int64_t *id = map_get(&store->gpus_by_uuid, uuid);

    return id ? *id : 0;
}

int64_t inventory_id_in_frame(const struct store *store, const struct store_node *node,
                              const struct frame *frame, int64_t position)
{
    const char *uuid = frame->gpus.items[position].uuid;
    /* Its last placements are usually the frame's GPUs, in order. */
    const size_t at = node->placements.count - frame->gpus.count + position;

    if (at < node->placements.count && text_equal(node->placements.items[at].gpu.uuid, uuid))
        return node->placements.items[at].gpu_id;
    return inventory_gpu_id(store, uuid);
}

const struct store_nodes *store_nodes(const struct store *store)
{
    return &store->nodes;
}

const struct store_node *store_node(const struct store *store, const char *name)
{
    return map_get(&store->nodes_by_name, name);
}

static void load_placement(struct store *store, sqlite3_stmt *row)
{
    struct store_node *node = map_get(&store->nodes_by_name, sql_text(row, 0));
    struct placement *placement = vec_push(&node->placements);
    struct wire details = sql_wire(row, 10);
    struct wire body;
    uint64_t type;

    placement->id = sqlite3_column_int64(row, 1);
    placement->gpu_id = sqlite3_column_int64(row, 2);
    text_copy(placement->gpu.uuid, sizeof(placement->gpu.uuid), sql_text(row, 3));
    placement->gpu.index = sqlite3_column_int64(row, 4);
    placement->gpu.minor = sqlite3_column_int64(row, 5);
    placement->gpu.slurm_index = sqlite3_column_int64(row, 6);
    text_copy(placement->gpu.model, sizeof(placement->gpu.model), sql_text(row, 7));
    placement->span = (struct span){ sqlite3_column_int64(row, 8), sqlite3_column_int64(row, 9) };
    /* The whole GPU again, with what has no column. Rows of version 1 lack it. */
    while (wire_record(&details, &type, &body))
        fields_decode(&details, body, gpu_fields, &placement->gpu);
    if (details.failed)
        store_damaged(store, "placement", placement->id);
}

void inventory_load(struct store *store)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT id, name, newest_ms, compacted_ms FROM nodes", NULL);

    while (sql_row(store, row)) {
        struct store_node *node = add_node(store, sqlite3_column_int64(row, 0), sql_text(row, 1));

        node->newest_ms = sqlite3_column_int64(row, 2);
        node->compacted_ms = sqlite3_column_int64(row, 3);
    }
    row = sql_query(store, "SELECT id, uuid FROM gpus", NULL);
    while (sql_row(store, row))
        add_gpu(store, sqlite3_column_int64(row, 0), sql_text(row, 1));
    row = sql_query(store,
                    "SELECT n.name, p.id, gpu, uuid, nvml_index, minor, slurm_index, model,"
                    " from_ms, to_ms, details FROM placements p JOIN nodes n ON n.id = node"
                    " JOIN gpus g ON g.id = gpu ORDER BY p.id",
                    NULL);
    while (sql_row(store, row))
        load_placement(store, row);
}

void inventory_copy_placements(struct store *to, const struct store *from)
{
    vec_each (node, &from->nodes) {
        struct store_node *copy = add_node(to, (*node)->id, (*node)->name);

        vec_each (placement, &(*node)->placements)
            *vec_push(&copy->placements) = *placement;
    }
}

void store_lend_readings(struct store *reader, const struct store *store)
{
    for (size_t i = 0; i < store->nodes.count; i++) {
        const struct store_node *node = store->nodes.items[i];
        struct store_node *copy = reader->nodes.items[i];

        copy->newest_ms = node->newest_ms;
        copy->compacted_ms = node->compacted_ms;
        vec_each (waiting, &node->waiting)
            *vec_push(&copy->waiting) = *waiting;
        vec_each (placement, &node->placements) {
            if (!inventory_gpu_id(reader, placement->gpu.uuid))
                add_gpu(reader, placement->gpu_id, placement->gpu.uuid);
        }
    }
}

void inventory_free(struct store *store)
{
    vec_each (node, &store->nodes) {
        vec_free(&(*node)->placements);
        vec_free(&(*node)->waiting);
        sums_free(*node);
        free((*node)->name);
        free(*node);
    }
    vec_free(&store->nodes);
    map_free(&store->nodes_by_name, NULL);
    map_free(&store->gpus_by_uuid, free);
}

void inventory_save(struct store *store, const struct store_node *node)
{
    sql_run(store, "UPDATE nodes SET newest_ms = ?2, compacted_ms = ?3 WHERE id = ?1",
            SQL_ARGS(SQL_INT(node->id), SQL_INT(node->newest_ms), SQL_INT(node->compacted_ms)));
    vec_each (placement, &node->placements)
        sql_run(store,
                "UPDATE placements SET from_ms = ?2, to_ms = ?3"
                " WHERE id = ?1 AND (from_ms != ?2 OR to_ms != ?3)",
                SQL_ARGS(SQL_INT(placement->id), SQL_INT(placement->span.from_ms),
                         SQL_INT(placement->span.to_ms)));
}

static bool same_place(const struct gpu *a, const struct gpu *b)
{
    return a->index == b->index && a->minor == b->minor && a->slurm_index == b->slurm_index &&
           a->slice == b->slice && a->is_split == b->is_split && a->instance == b->instance &&
           text_equal(a->uuid, b->uuid) && text_equal(a->bus, b->bus);
}

/* Whether another placement lies between this one and span, and contradicts it. */
static bool is_cut_off(const struct store_node *node, const struct placement *placement,
                       struct span span)
{
    const struct span gap = { min64(placement->span.to_ms, span.to_ms),
                              max64(placement->span.from_ms, span.from_ms) };

    vec_each (other, &node->placements) {
        /* An agent may not know Slurm's index for a frame or two after it starts. */
        if (other == placement || !span_length_ms(span_intersect(other->span, gap)) ||
            other->gpu.slurm_index == SLURM_INDEX_UNKNOWN)
            continue;
        if (other->gpu_id == placement->gpu_id || gpu_compare(&other->gpu, &placement->gpu) == 0 ||
            (other->gpu.slurm_index >= 0 && other->gpu.slurm_index == placement->gpu.slurm_index))
            return true;
    }
    return false;
}

static void add_placement(struct store *store, struct store_node *node, const struct gpu *gpu,
                          struct span span)
{
    int64_t gpu_id = inventory_gpu_id(store, gpu->uuid);
    struct buf details = { 0 };
    int64_t id;

    if (!gpu_id) {
        gpu_id =
            sql_insert(store, "INSERT INTO gpus (uuid) VALUES (?)", SQL_ARGS(SQL_TEXT(gpu->uuid)));
        if (gpu_id)
            add_gpu(store, gpu_id, gpu->uuid);
    }
    /* A slice's size also stands for the time before any agent told of it. */
    if (gpu->slice)
        history_revise(store, 0);
    fields_put_record(&details, RECORD_GPU, gpu_fields, gpu);
    id = sql_insert(store, "INSERT INTO placements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    SQL_ARGS(SQL_INT(node->id), SQL_INT(gpu_id), SQL_INT(gpu->index),
                             SQL_INT(gpu->minor), SQL_INT(gpu->slurm_index), SQL_TEXT(gpu->model),
                             SQL_INT(span.from_ms), SQL_INT(span.to_ms),
                             SQL_BLOB(details.data, details.length)));
    buf_free(&details);
    *vec_push(&node->placements) = (struct placement){ id, gpu_id, *gpu, span };
}

static void place(struct store *store, struct store_node *node, const struct gpu *gpu,
                  struct span span)
{
    for (size_t i = node->placements.count; i-- > 0;) {
        struct placement *placement = &node->placements.items[i];

        if (same_place(&placement->gpu, gpu) && !is_cut_off(node, placement, span)) {
            placement->span.from_ms = min64(placement->span.from_ms, span.from_ms);
            placement->span.to_ms = max64(placement->span.to_ms, span.to_ms);
            return;
        }
    }
    add_placement(store, node, gpu, span);
}

struct store_node *inventory_note(struct store *store, const struct frame *frame)
{
    struct store_node *node = map_get(&store->nodes_by_name, frame->node);
    const struct span span = frame_span(frame);
    bool unusual;

    if (!node)
        node = add_node(store,
                        sql_insert(store, "INSERT INTO nodes VALUES (NULL, ?, 0, 0)",
                                   SQL_ARGS(SQL_TEXT(frame->node))),
                        frame->node);
    vec_each (gpu, &frame->gpus)
        place(store, node, gpu, span);
    /* The newest frame will not tell of an older frame, nor of a placement that has just ended. */
    unusual = span.to_ms < node->newest_ms;
    vec_each (placement, &node->placements)
        unusual |= placement->span.to_ms == node->newest_ms && span.to_ms > node->newest_ms;
    node->newest_ms = max64(node->newest_ms, span.to_ms);
    if (unusual)
        inventory_save(store, node);
    return node;
}
