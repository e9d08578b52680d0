#include "model/quota.h"

#define AT(member) FIELD(struct quota, member)
const struct field quota_fields[] = { AT(name), FIELDS_END };
