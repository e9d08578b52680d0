#include "model/share.h"

#define AT(member) FIELD(struct share, member)
const struct field share_fields[] = { AT(account), AT(user), FIELDS_END };
