#include "model/docket.h"

#define DOCKET(member) FIELD(struct docket, member)
const struct field docket_fields[] = {
    DOCKET(run_id),       DOCKET(job_id),      DOCKET(run),         DOCKET(mode),
    DOCKET(state),        DOCKET(since_ms),    DOCKET(breaks_ms),   DOCKET(stage),
    DOCKET(stepped_ms),   DOCKET(record_id),   DOCKET(delivery_id), DOCKET(told_ms),
    DOCKET(has_failed),   DOCKET(promised_ms), DOCKET(hold),        DOCKET(recorded),
    DOCKET(ready_ms),     DOCKET(evidence),    DOCKET(advice),      DOCKET(reprieve),
    DOCKET(reprieved_ms), DOCKET(owner),       FIELDS_END,
};

void docket_free(struct docket *docket)
{
    fields_free(docket_fields, docket);
    *docket = (struct docket){ 0 };
}

void dockets_free(struct dockets *dockets)
{
    vec_each (docket, dockets)
        docket_free(docket);
    vec_free(dockets);
}
