#include "model/reservation.h"

#define AT(member) FIELD(struct reservation, member)
const struct field reservation_fields[] = { AT(name),     AT(nodes), AT(start_s),
                                            AT(end_s),    AT(users), AT(groups),
                                            AT(accounts), AT(flags), FIELDS_END };
