#include "base/nearest.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

#define LONGEST 40
#define MOST_SUGGESTED 3
#define FAR INT64_MAX

/* A letter that is added, dropped or changed is one slip, and so are two that changed places. */
static int64_t count_slips(const char *a, int a_length, const char *b, int b_length)
{
    int64_t slips[LONGEST + 1][LONGEST + 1];

    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            slips[i][j] = i + j;
            if (!i || !j)
                continue;
            slips[i][j] =
                min64(min64(slips[i - 1][j], slips[i][j - 1]) + 1,
                      slips[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                slips[i][j] = min64(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[a_length][b_length];
}

/* In half slips, so that the start of a word comes between one slip and two. */
static int64_t distance(const char *typed, const char *word)
{
    const size_t typed_length = strlen(typed), word_length = strlen(word);
    int64_t slips;

    if (!typed_length || typed_length > LONGEST || word_length > LONGEST)
        return FAR;
    slips = count_slips(typed, (int)typed_length, word, (int)word_length);
    if (slips > 1 && typed_length > 1 && strncasecmp(typed, word, typed_length) == 0)
        return 3;
    return slips <= (typed_length < 2 ? 0 : typed_length < 6 ? 1 : 2) ? 2 * slips : FAR;
}

static const char *undashed(const char *word)
{
    return word + strspn(word, "-");
}

void nearest_suggest(struct buf *out, const char *typed, const struct strings *known)
{
    const char *nearest[MOST_SUGGESTED];
    int64_t least = FAR;
    size_t count = 0;

    vec_each (word, known) {
        const int64_t apart = distance(undashed(typed), undashed(*word));
        bool is_wanted = apart <= least && apart != FAR;

        if (apart < least)
            count = 0;
        least = min64(least, apart);
        for (size_t i = 0; i < count; i++)
            is_wanted = is_wanted && !text_equal(nearest[i], *word);
        if (is_wanted && count < MOST_SUGGESTED)
            nearest[count++] = *word;
    }
    for (size_t i = 0; i < count; i++) {
        buf_puts(out, !i ? "; did you mean " : i + 1 < count ? ", " : " or ");
        buf_printf(out, "'%s'%s", nearest[i], i + 1 < count ? "" : "?");
    }
}
