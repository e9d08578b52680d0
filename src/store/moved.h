/* Moving chunks out of the store, and back. What stays of each is a receipt, by which a read knows
 * that it exists and checks what it gets. docs/scaling.md gives the picture. */
#pragma once

#include "model/frame.h"
#include "store/recall.h"
#include "store/store.h"

/* What a subject is called outside. Each is empty where it does not apply. */
struct subject_name {
    char node[NAME_SIZE];
    char uuid[UUID_SIZE];
    struct name gpu;
    struct owner owner;
};

/* A chunk on its way out. */
struct leaver {
    struct receipt receipt; /* its layer is at first the lowest that is free */
    struct buf body;
    size_t name; /* a position in the parcel's names */
    bool has_arrived;
};

/* Some chunks of one block, in the order of their ids. */
struct parcel {
    VEC_MEMBERS(struct leaver);
    struct {
        VEC_MEMBERS(struct subject_name);
    } names;
};

/* A range of ids in a period's table. */
struct shelf {
    enum period period;
    int64_t from_id, to_id;
};

/* Where reads get moved chunks from. It is borrowed, by readers too. */
void store_use_recall(struct store *store, struct recall *recall);

/* Tells this store's series from those of others in the same place. It is made when first asked
 * for.
 */
struct label store_identity(struct store *store);

/* Fills an empty parcel with the first chunks on the shelf, and has the shelf start after them. */
void store_pack(struct store *store, struct shelf *shelf, struct parcel *parcel);
void parcel_free(struct parcel *parcel);

/* Puts a receipt in the place of each chunk that has arrived, unless it has changed since it was
 * packed. Returns how many. */
size_t store_let_go(struct store *store, const struct parcel *parcel);

/* Nothing that starts at this time or later has ever been packed. */
int64_t store_moved_before_ms(const struct store *store);

/* The start of the first block, from that of a time on, with a chunk here or with one that was
 * moved. CLOCK_MAX_MS if there is none. */
int64_t store_first_kept_ms(struct store *store, enum period period, int64_t from_ms);
int64_t store_first_moved_ms(struct store *store, enum period period, int64_t from_ms);

/* Brings back some of a period's moved chunks, from a time on. False if there are none, or they
 * have yet to be fetched. */
bool store_take_back(struct store *store, enum period period, int64_t from_ms);
