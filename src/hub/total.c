#include "hub/total.h"

#include "base/number.h"

/* It lasts until the next one starts. The last only marks the end. */
struct piece {
    int64_t from_ms;
    size_t last_device; /* that was added to it, counted from 1 */
    double mean, min, max;
    bool incomplete;
};

struct total {
    struct span span;
    int64_t step_ms;
    size_t devices;
    struct {
        VEC_MEMBERS(struct piece);
    } pieces;
};

/* Only whole frames count as a run's. */
static struct span held_by(const struct total *total, const struct member *member)
{
    return span_intersect(span_inner(member->present, WINDOW_MS), total->span);
}

static int compare_pieces(const void *a, const void *b)
{
    return compare64(((const struct piece *)a)->from_ms, ((const struct piece *)b)->from_ms);
}

/* A piece must start at that time. */
static struct piece *piece_at(const struct total *total, int64_t time_ms)
{
    return bsearch(&(struct piece){ .from_ms = time_ms }, total->pieces.items, total->pieces.count,
                   sizeof(struct piece), compare_pieces);
}

struct total *total_create(const struct query *query, const struct member *members, size_t count)
{
    struct total *total = xcalloc(1, sizeof(*total));
    size_t kept = 0;

    total->span = query->span;
    total->step_ms = query->step_ms;
    for (int64_t at_ms = query->span.from_ms; at_ms <= query->span.to_ms; at_ms += query->step_ms)
        vec_push(&total->pieces)->from_ms = at_ms;
    for (size_t i = 0; i < count; i++) {
        const struct span held = held_by(total, &members[i]);

        if (!span_length_ms(held))
            continue;
        vec_push(&total->pieces)->from_ms = held.from_ms;
        vec_push(&total->pieces)->from_ms = held.to_ms;
    }
    vec_sort(&total->pieces, compare_pieces);
    vec_each (piece, &total->pieces) {
        if (!kept || piece->from_ms > total->pieces.items[kept - 1].from_ms)
            total->pieces.items[kept++] = *piece;
    }
    total->pieces.count = kept;
    return total;
}

void total_destroy(struct total *total)
{
    if (total)
        vec_free(&total->pieces);
    free(total);
}

static void add_to_piece(const struct total *total, struct piece *piece,
                         const struct series *series)
{
    const struct point *point =
        series ? &series->points[(piece->from_ms - total->span.from_ms) / total->step_ms] : NULL;

    if (piece->last_device == total->devices)
        return;
    piece->last_device = total->devices;
    if (!point || point->covered_ms <= 0) {
        piece->incomplete = true;
        return;
    }
    piece->mean += point_mean(point);
    piece->min += point->min;
    piece->max += point->max;
}

void total_add(struct total *total, const struct member *members, size_t count,
               const struct series *series)
{
    total->devices++;
    for (size_t i = 0; i < count; i++) {
        const struct span held = held_by(total, &members[i]);

        if (!span_length_ms(held))
            continue;
        for (struct piece *at = piece_at(total, held.from_ms); at->from_ms < held.to_ms; at++)
            add_to_piece(total, at, series);
    }
}

struct point total_at(const struct total *total, const struct total *divisor, size_t window)
{
    const int64_t from_ms = total->span.from_ms + (int64_t)window * total->step_ms;
    struct point point = { 0 };

    for (const struct piece *piece = piece_at(total, from_ms);
         piece->from_ms < from_ms + total->step_ms; piece++) {
        const struct piece *whole =
            divisor ? &divisor->pieces.items[piece - total->pieces.items] : NULL;
        const double length_ms = (double)(piece[1].from_ms - piece->from_ms);
        const double by = whole ? whole->mean : 1;

        if (!piece->last_device)
            continue;
        if (piece->incomplete || (whole && whole->incomplete) || by <= 0)
            return (struct point){ 0 };
        point_merge(&point, &(struct point){ length_ms, piece->mean / by * length_ms,
                                             piece->min / by, piece->max / by });
    }
    return point;
}
