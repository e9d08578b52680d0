#include "model/share.h"

#define AT(member) FIELD(struct share, member)
const struct field share_fields[] = {
    AT(account),    AT(user),        AT(partition),       AT(parent),
    AT(raw_shares), AT(norm_shares), AT(effective_usage), AT(raw_usage),
    AT(norm_usage), AT(fair_share),  AT(level_fs),        FIELDS_END,
};
