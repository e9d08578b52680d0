/* The text is read, since --json came only with 23.11, and has changed since.
 * It tells an account's parent only by indenting. */
#include "slurm/shares.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

static const char format[] = "--format=Account,User,Partition,RawShares,NormShares,RawUsage,"
                             "NormUsage,EffectvUsage,FairShare,LevelFS";

enum cell {
    CELL_ACCOUNT,
    CELL_USER,
    CELL_PARTITION,
    CELL_RAW_SHARES,
    CELL_NORM_SHARES,
    CELL_RAW_USAGE,
    CELL_NORM_USAGE,
    CELL_EFFECTIVE_USAGE,
    CELL_FAIR_SHARE,
    CELL_LEVEL_FS,
    CELL_COUNT,
};

/* The accounts from the top down to the latest. The names are borrowed. */
struct lineage {
    VEC_MEMBERS(const char *);
};

static double figure_of(const char *cell)
{
    char *end;
    const double value = strtod(cell, &end);

    return end > cell && !*end && value >= 0 ? value : NAN;
}

static int64_t raw_shares_of(const char *cell)
{
    int64_t shares;

    return number_parse(cell, 0, UINT32_MAX, &shares) ? shares
           : text_equal(cell, "parent")               ? SHARES_OF_PARENT
                                                      : SHARES_UNKNOWN;
}

/* Cuts up the line. Returns whether it has the cells that were asked for. */
static bool decode_line(char *line, struct lineage *lineage, struct shares *shares)
{
    const size_t depth = strspn(line, " ");
    char *cells[CELL_COUNT];
    struct share *share;

    line += depth;
    for (int i = 0; i < CELL_COUNT; i++)
        cells[i] = strsep(&line, "|");
    if (line || !cells[CELL_COUNT - 1] || !*cells[CELL_ACCOUNT])
        return false;
    share = vec_push(shares);
    *share = (struct share){
        .account = xstrdup(cells[CELL_ACCOUNT]),
        .user = xstrdup(cells[CELL_USER]),
        .partition = xstrdup(cells[CELL_PARTITION]),
        .raw_shares = raw_shares_of(cells[CELL_RAW_SHARES]),
        .norm_shares = figure_of(cells[CELL_NORM_SHARES]),
        .effective_usage = figure_of(cells[CELL_EFFECTIVE_USAGE]),
        .raw_usage = figure_of(cells[CELL_RAW_USAGE]),
        .norm_usage = figure_of(cells[CELL_NORM_USAGE]),
        .fair_share = figure_of(cells[CELL_FAIR_SHARE]),
        .level_fs = figure_of(cells[CELL_LEVEL_FS]),
    };
    if (!*share->user && depth <= lineage->count) {
        share->parent = xstrdup(depth ? lineage->items[depth - 1] : "");
        lineage->count = depth;
        *vec_push(lineage) = share->account;
    }
    fields_fill(share_fields, share);
    return true;
}

int shares_ask(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const argv[] = {
        "sshare", "--all", "--noheader", "--parsable2", format, NULL
    };
    struct lineage lineage = { 0 };
    struct buf text = { 0 };
    int result = ask_text(asker, argv, &text, err);

    for (const char *line = buf_text(&text); result == 0 && *line; line = text_next_line(line)) {
        char *copy = xstrndup(line, strcspn(line, "\n"));

        if (*copy && !decode_line(copy, &lineage, &snapshot->shares))
            result = error_set(err, "cannot read this line of sshare's: %.*s",
                               (int)min64((int64_t)strcspn(line, "\n"), 100), line);
        free(copy);
    }
    vec_free(&lineage);
    buf_free(&text);
    return result;
}
