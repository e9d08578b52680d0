#include "ship/shipment.h"

/* Past these a chunk is stuck: it stays in the store, where it is as good as ever. */
#define MOST_LAYERS 64
#define MOST_VISITS 20

#define LEAVER_OVERHEAD_BYTES 96

struct shipment *shipment_create(struct store *store, struct shelf *shelf,
                                 const struct origin *origin)
{
    struct shipment *shipment = xcalloc(1, sizeof(*shipment));
    struct parcel *parcel = &shipment->parcel;

    store_pack(store, shelf, parcel);
    if (!parcel->count) {
        shipment_destroy(shipment);
        return NULL;
    }
    shipment->legs = xcalloc(parcel->count, sizeof(*shipment->legs));
    shipment->origin = *origin;
    shipment->open_count = parcel->count;
    shipment->bytes = parcel->names.capacity * sizeof(struct subject_name);
    vec_each (leaver, parcel)
        shipment->bytes += leaver->body.capacity + LEAVER_OVERHEAD_BYTES;
    return shipment;
}

void shipment_destroy(struct shipment *shipment)
{
    parcel_free(&shipment->parcel);
    free(shipment->legs);
    free(shipment);
}

/* Samples cannot be taken back, so a layer that holds any that are not this chunk's is passed over.
 */
static enum likeness find_layer(struct receipt *receipt, const struct haul *haul,
                                const struct facets *wanted)
{
    enum likeness likeness = LIKENESS_NONE;

    while (receipt->layer < MOST_LAYERS &&
           (likeness = facets_compare(haul_get(haul, &receipt->key, receipt->layer), wanted)) ==
               LIKENESS_NONE)
        receipt->layer++;
    return likeness;
}

static enum leg take_next_leg(struct shipment *shipment, struct leaver *leaver, enum leg leg,
                              const struct haul *haul, struct write *write)
{
    struct receipt *receipt = &leaver->receipt;
    const int layer = receipt->layer;
    struct facets *wanted;
    enum likeness likeness;
    struct labels labels;
    struct chunk chunk;

    if (shipment->visits > MOST_VISITS ||
        !chunk_decode(wire_over(leaver->body.data, leaver->body.length), receipt->key, &chunk))
        return LEG_ENDED;
    receipt->checksum = chunk_checksum(&chunk);
    wanted = facets_of(&chunk);
    likeness = find_layer(receipt, haul, wanted);
    if (likeness == LIKENESS_PART) {
        labels_start(&labels, &shipment->origin, &shipment->parcel.names.items[leaver->name],
                     receipt->key.subject);
        facets_write(haul_get(haul, &receipt->key, receipt->layer), wanted, receipt->layer, &labels,
                     write);
    }
    free(wanted);
    if (likeness != LIKENESS_SAME)
        return likeness == LIKENESS_PART ? LEG_SENT : LEG_ENDED;
    if (leg != LEG_SEEN || receipt->layer != layer)
        return LEG_SEEN;
    /* What counts is that a later read will make the same chunk of it. */
    leaver->has_arrived = haul_has(haul, receipt, &chunk);
    return LEG_ENDED;
}

int shipment_visit(struct shipment *shipment, struct archive *archive, struct error *err)
{
    struct parcel *parcel = &shipment->parcel;
    struct receipts open = { 0 };
    struct write write = { 0 };
    struct haul haul = { 0 };
    struct post post;
    int result;

    for (size_t i = 0; i < parcel->count; i++) {
        parcel->items[i].has_arrived = false;
        if (shipment->legs[i] != LEG_ENDED)
            *vec_push(&open) = parcel->items[i].receipt;
    }
    result = archive_read(archive, open.items, open.count, &haul, err);
    for (size_t i = 0; result == 0 && i < parcel->count; i++) {
        enum leg *leg = &shipment->legs[i];

        if (*leg == LEG_ENDED)
            continue;
        *leg = take_next_leg(shipment, &parcel->items[i], *leg, &haul, &write);
        shipment->open_count -= *leg == LEG_ENDED;
        shipment->stuck_count += *leg == LEG_ENDED && !parcel->items[i].has_arrived;
    }
    if (write.message.length)
        result = write_send(&write, archive->insert, &post, err);
    shipment->visits += result == 0;
    write_free(&write);
    haul_free(&haul);
    vec_free(&open);
    return result;
}
