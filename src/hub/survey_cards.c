/* Which of a node's GPUs goes by each name at each look: cards are swapped, and MIG is laid out
 * anew. */
#include "hub/survey_internal.h"

#include "base/number.h"

#define CARD_KEPT_MS DAY_MS

/* Whether a look that ends at time_ms would have taken the rival for the later of the two. */
static bool gives_way(const struct placement *own, const struct placement *rival, int64_t time_ms)
{
    const int order = compare64(min64(rival->span.to_ms, time_ms), min64(own->span.to_ms, time_ms));

    return rival->span.from_ms < time_ms && (order > 0 || (!order && rival > own));
}

static void find_standing(const struct survey *survey, const struct cards *cards, struct card *card,
                          struct span windows)
{
    const struct placement *own = card->placement;

    for (size_t look = 0; look < survey->look_count; look++)
        card->stands[look] = own->span.from_ms < survey_window(windows, look).to_ms;
    vec_each (rival, cards) {
        if (rival == card || gpu_compare(&rival->placement->gpu, &own->gpu))
            continue;
        for (size_t look = 0; look < survey->look_count; look++)
            card->stands[look] &=
                !gives_way(own, rival->placement, survey_window(windows, look).to_ms);
    }
}

void survey_cards(const struct survey *survey, const struct store_node *node, struct span windows,
                  struct cards *cards)
{
    const int64_t oldest_ms = min64(windows.from_ms, node->newest_ms) - CARD_KEPT_MS;

    vec_each (placement, &node->placements) {
        if (placement->span.to_ms >= oldest_ms && placement->span.from_ms < windows.to_ms)
            vec_push(cards)->placement = placement;
    }
    vec_each (card, cards)
        find_standing(survey, cards, card, windows);
}
