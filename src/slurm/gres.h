/* Slurm's strings about generic resources. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/vec.h"

struct gres_device {
    int64_t index;
    double share; /* 0 where Slurm gives only the index */
};

/* One entry of a list such as "gpu:a100:3(IDX:0-1,3),shard:2(0/8,2/8)". */
struct gres {
    char name[32];
    char type[64]; /* may be empty */
    int64_t count;
    struct {
        VEC_MEMBERS(struct gres_device);
    } devices;
};

struct gres_list {
    VEC_MEMBERS(struct gres);
};

/* Also takes requests and TRES: "gres/gpu:2", "gres:gpu", "cpu=2,gres/gpu:h100=4". An entry whose
 * devices cannot be read gets none. */
struct gres_list gres_parse(const char *text);
void gres_free(struct gres_list *list);

/* The sum of the counts with this name. */
int64_t gres_count(const struct gres_list *list, const char *name);

/* For TRES, where "gpu=4" and "gpu:h100=4" are the same four GPUs. */
int64_t gres_count_tres_gpus(const struct gres_list *list);

/* Adds the GPU types that types, a list joined by commas, lacks. */
void gres_add_gpu_types(const struct gres_list *list, struct buf *types);

/* Whether it is GPUs, or shards or MPS units of them. */
bool gres_is_gpu_or_part(const struct gres *gres);
