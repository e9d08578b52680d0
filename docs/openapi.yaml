openapi: "3.0.3"
info:
  title: sweat hub
  version: "1"
  description: |
    api.md is the introduction. Times are Unix seconds, and durations seconds. An unknown value is
    null or absent. New keys, states and error codes may be added. x-roles says who may use a route.

    A browser's cookie, or a proxy's single sign-on, may stand in for a token (see security.md).
    Anything but a GET then needs the header Sweat-Dashboard, or it is a 403, cross_site.
security: [{bearer: []}]
paths:
  /:
    get:
      summary: The dashboard (see dashboard.md)
      x-roles: anyone
      security: []
      responses:
        "200":
          description: The file
          content: {text/html: {}}
        "304": {description: If-None-Match has its ETag}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Tencent Cloud Monitor's API (see tencent.md)
      description: "A GET with the header X-TC-Action is one too. It takes a signing key, not a token."
      x-roles: signed
      security: []
      responses:
        "200":
          description: Any answer or error
          content: {application/json: {schema: {$ref: "#/components/schemas/TencentAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /app.css:
    get:
      summary: A file of the dashboard
      x-roles: anyone
      security: []
      responses:
        "200":
          description: The file
          content: {text/css: {}}
        "304": {description: If-None-Match has its ETag}
        default: {$ref: "#/components/responses/Error"}
  /app.js:
    get:
      summary: A file of the dashboard
      x-roles: anyone
      security: []
      responses:
        "200":
          description: The file
          content: {text/javascript: {}}
        "304": {description: If-None-Match has its ETag}
        default: {$ref: "#/components/responses/Error"}
  /icon.svg:
    get:
      summary: A file of the dashboard
      x-roles: anyone
      security: []
      responses:
        "200":
          description: The file
          content: {image/svg+xml: {}}
        "304": {description: If-None-Match has its ETag}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      summary: Whether the hub is up and its store works
      x-roles: anyone
      security: []
      responses:
        "200":
          description: It is
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      summary: "States, findings, the queue and the hub's health, for Prometheus (see prometheus.md)"
      x-roles: [user, admin]
      parameters:
        - {name: holders, in: query, schema: {type: boolean}, description: Add a series for each GPU of each job that the caller may see}
      responses:
        "200":
          description: Prometheus's text format
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/login:
    get:
      summary: The terms of a login through MUNGE
      x-roles: anyone
      security: []
      responses:
        "200":
          description: The terms
          content: {application/json: {schema: {$ref: "#/components/schemas/LoginTerms"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Exchange a MUNGE credential for a short-lived token
      description: |
        The credential is restricted to the hub's uid. Its payload is JSON: sweat_login
        (user, agent, or none for only the proof), nonce, and channel (the fingerprint that
        the client saw, "verified" if it checked the hub otherwise, or "plain").
      x-roles: anyone
      security: []
      requestBody:
        content: {text/plain: {}}
      responses:
        "200":
          description: "A token, and proof of who gave it"
          content: {application/json: {schema: {$ref: "#/components/schemas/Login"}}}
        "403":
          description: "forbidden: the user may not run an agent"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/login/links:
    post:
      summary: "Make a link that logs a browser in as the caller, once"
      description: "The link is URL/#/VIEW?login=SECRET. A cookie or a proxy's word cannot make one."
      x-roles: [user, admin]
      responses:
        "201":
          description: The link
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/session:
    parameters: [{name: Sweat-Dashboard, in: header, required: true, schema: {type: string, enum: ["1"]}}]
    post:
      summary: Exchange a link's secret for a cookie
      x-roles: anyone
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/LinkSecret"}, example: {login: SECRET}}}
      responses:
        "200":
          description: "Who the cookie stands for. Under single sign-on the link is only used up, and there is neither a cookie nor a key."
          content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: "End the cookie's session, if there is one"
      x-roles: anyone
      security: []
      responses:
        "200":
          description: There is none now
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/frames:
    post:
      summary: Push frames (see formats.md)
      description: |
        Answered after the commit. If any frame is bad, none is stored. The body may take
        4 MiB from an agent and 64 MiB from a scheduler.
      x-roles: [agent, scheduler]
      parameters:
        - {name: Sweat-Clock, in: header, schema: {type: integer}, description: The sender's clock in Unix ms}
        - {name: Sweat-Clock-Shift, in: header, schema: {type: integer}, description: Ms to add to that clock and to the frames' starts}
        - {name: Sweat-Agent, in: header, schema: {type: string}, description: "A number that is random for each start of an agent, a space, and the ms since then"}
      requestBody:
        content: {application/vnd.sweat.frames: {}}
      responses:
        "200":
          description: What became of the frames
          content: {application/json: {schema: {$ref: "#/components/schemas/Pushed"}}}
        "409":
          description: "clock_skew, with the hub's clock as time; shared_name, while two agents have one name; or polling, from a hub that polls Slurm itself"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/status:
    get:
      summary: "The hub, the caller, and the cluster's totals"
      x-roles: [user, admin]
      responses:
        "200":
          description: The status
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/overview:
    get:
      summary: "A few of the caller's own jobs, and what is free"
      x-roles: [user, admin]
      responses:
        "200":
          description: The overview
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/metrics:
    get:
      summary: The catalogue
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200":
          description: A page of metrics
          content: {application/json: {schema: {$ref: "#/components/schemas/MetricPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/partitions:
    get:
      summary: Slurm's partitions
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200":
          description: A page of partitions
          content: {application/json: {schema: {$ref: "#/components/schemas/PartitionPage"}}}
        "403": {$ref: "#/components/responses/Private"}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs:
    get:
      summary: The jobs that the caller may see
      description: "Filters take several values, joined by commas. All but verdict and search apply before arrays are folded."
      x-roles: [user, admin]
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - {name: account, in: query, schema: {type: string}}
        - {name: partition, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {type: string}, description: "Slurm's states, in any case, or their abbreviations"}
        - {name: verdict, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/node"
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: Leaves out jobs that ended earlier; a day before until by default}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: Leaves out jobs that started later}
        - {name: expand, in: query, schema: {type: boolean}, description: An item for each task of an array}
        - {name: sort, in: query, schema: {type: string, enum: [id, submit, start, end, elapsed, gpus, util, lost, name, user, account, partition, state, verdict, now]}, description: "Rising, but lost is falling, and now has the worst state first"}
        - {name: reverse, in: query, schema: {type: boolean}}
        - {name: search, in: query, schema: {type: string}, description: "Words, joined by spaces. Each must be part of the id, name, user, account, partition, state, state_now or reason for waiting, in any case"}
        - {name: timeline, in: query, schema: {type: boolean}, description: "Adds util_timeline to each item: its GPUs' mean utilisation from its start on, in 32 equal steps at most, null where unknown. Empty for a whole array"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of jobs
          content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{id}:
    get:
      summary: The report on a job
      x-roles: [user, admin]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "123, 123_4, 123+0, or a run"}
      responses:
        "200":
          description: The report
          content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
        "404": {$ref: "#/components/responses/NoJob"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/timelines/{id}:
    get:
      summary: The states of a job's GPUs over time
      description: "Time is cut into steps as for a query, and a step has the state that took most of it."
      x-roles: [user, admin]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "123, 123_4, 123+0, or a run"}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default the job's start}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000}, description: "The most steps; 1,000 by default"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of GPUs
          content: {application/json: {schema: {$ref: "#/components/schemas/TimelinePage"}}}
        "404": {$ref: "#/components/responses/NoJob"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/why/{id}:
    get:
      summary: Why a job waits (see scheduler.md)
      x-roles: [user, admin]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "123, 123_4, 123+0, or a run"}
      responses:
        "200":
          description: The explanation
          content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}
        "404":
          description: "not_found: the queue has no such job, or Slurm keeps it from the caller"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes:
    get:
      summary: Every node that Slurm or an agent has named
      x-roles: [user, admin]
      parameters:
        - {name: brief, in: query, schema: {type: boolean}, description: "Each item has only its name, what Slurm says of it, down (whether it can start no job), and gpu_states: a state for each GPU, or held if the caller may not see its job"}
        - {name: troubles, in: query, schema: {type: boolean}, description: "Each item also has troubles, and its GPUs' metrics, health and processes"}
        - {name: partition, in: query, schema: {type: string}}
        - {name: node, in: query, schema: {type: string}, description: A host list. Names that are no node's are passed over.}
        - {name: search, in: query, schema: {type: string}, description: "Words that must all be in a node's name, state, reason, GPU type or partitions, in any case"}
        - {name: only, in: query, schema: {type: string, enum: [trouble, down, silent, free, gpus]}, description: "Nodes with any trouble, that can start no job, without a reporting agent, with free GPUs, or with any GPUs"}
        - {name: sort, in: query, schema: {type: string, enum: [name, trouble, state, type, free, util, cpu]}, description: "The worst trouble and the greatest amount come first, and what is unknown last either way"}
        - {name: reverse, in: query, schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of nodes
          content: {application/json: {schema: {$ref: "#/components/schemas/NodePage"}}}
        "403": {$ref: "#/components/responses/Private"}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes/{name}:
    get:
      summary: One node
      x-roles: [user, admin]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The node
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
        "403": {$ref: "#/components/responses/Private"}
        "404": {$ref: "#/components/responses/NoNode"}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/query:
    get:
      summary: A metric over time (see metrics.md)
      description: |
        A user must give job, or by=cluster with no node or gpu. A job's metric needs job.
        A series may have 100,000 points and be made of 30 million. A page ends after 500,000.
      x-roles: [user, admin]
      parameters:
        - {name: metric, in: query, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/node"
        - {name: gpu, in: query, schema: {type: string}, description: "Indices, names or UUIDs"}
        - {name: job, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "By default the job's start, or an hour before until"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: period, in: query, schema: {type: integer, enum: [10, 60, 300, 3600, 86400]}, description: "By default the finest that is kept and gives at most 1,000 points"}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000}, description: "In place of period: the most points in a series. The answer's period is then a round multiple of a stored one, and the same for any job if since and until are given."}
        - {name: stat, in: query, schema: {type: string, enum: [mean, min, max, covered]}}
        - {name: per_device, in: query, schema: {type: boolean}, description: "For a metric that adds up: the mean for one card or node, of those that were read, in place of the sum"}
        - {name: by, in: query, schema: {type: string, enum: [gpu, node, job, cluster]}, description: "By default gpu for a GPU's metric, and else node"}
        - {name: detail, in: query, schema: {type: boolean}, description: "Adds min, max and covered to each series"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of series
          content: {application/json: {schema: {$ref: "#/components/schemas/SeriesPage"}}}
        "403": {$ref: "#/components/responses/OnlyJobs"}
        "404":
          description: "not_found: there is no such node or GPU, or no such job that the caller may see"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/NoSeries"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events:
    get:
      summary: "Events, in the order in which they began (see sources.md)"
      description: A user must give job. Only admins get those of slurmd.
      x-roles: [user, admin]
      parameters:
        - $ref: "#/components/parameters/node"
        - {name: job, in: query, schema: {type: string}, description: Only those on its GPUs while it held them}
        - {name: kind, in: query, schema: {type: string}, description: "Any of xid, driver, slurmd and gpu_missing"}
        - {name: cause, in: query, schema: {type: string}, description: "Any of program, hardware, system and unknown"}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "By default the job's start, or a day before until"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of events
          content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}
        "403": {$ref: "#/components/responses/OnlyJobs"}
        "404":
          description: "not_found: there is no such node, or no such job that the caller may see"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cluster:
    get:
      summary: "What is free, by type of node and the job's time limit (see scheduler.md)"
      x-roles: [user, admin]
      parameters:
        - {name: part, in: query, schema: {type: string, enum: [cpu, largemem, gpu, all]}, description: "By default gpu, or all without GPUs"}
        - {name: jobs, in: query, schema: {type: string, enum: [all, whole, shared], default: all}}
        - {name: unit, in: query, schema: {type: string, enum: [nodes, cores, gpus, memory]}, description: "By default gpus for the part gpu, else nodes"}
        - {name: partition, in: query, schema: {type: string}, description: Names joined by commas}
      responses:
        "200":
          description: The table. It is never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        "403": {$ref: "#/components/responses/Private"}
        "404":
          description: "not_found: there is no such partition"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/findings:
    get:
      summary: "What is wrong now with the cluster, its nodes and running jobs, the costliest first"
      description: "A user gets those of the cluster, lost GPUs, and those of the jobs that they may see."
      x-roles: [user, admin]
      parameters:
        - {name: kind, in: query, schema: {type: string}, description: Kinds of finding joined by commas}
        - $ref: "#/components/parameters/node"
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "With 1 to 64 nodes: the findings that overlap this time, each with open. After the open ones come those of jobs that have ended, and of GPUs that were lost or stranded. Past stray processes and repeat offenders are not kept, and a node's past Xids are among its events."}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of findings
          content: {application/json: {schema: {$ref: "#/components/schemas/FindingPage"}}}
        "404": {$ref: "#/components/responses/NoNode"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/reclaims:
    get:
      summary: "The audit record of reclaiming, the newest first (see reclaiming.md)"
      description: "A user gets their own jobs, and those of accounts that they coordinate."
      x-roles: [user, admin]
      parameters:
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default a week ago}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of the record
          content: {application/json: {schema: {$ref: "#/components/schemas/ReclaimPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/ledger:
    get:
      summary: "GPU-time by state, with energy and cost (see ledger.md)"
      x-roles: [user, admin]
      parameters:
        - {name: by, in: query, schema: {type: string, enum: [user, account, partition, node, gpu-type], default: user}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default a week before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200":
          description: The ledger. It is never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ledger"}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/states:
    get:
      summary: "How many GPUs were in each state, over time (see ledger.md)"
      x-roles: [user, admin]
      parameters:
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default an hour before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000, default: 1000}, description: The most points in a series}
      responses:
        "200":
          description: "A series for each state, which add up to the capacity. since may be up to a period earlier than was asked, and both ends are within what the ledger knows, so the first and last mean may be of part of a period."
          content: {application/json: {schema: {$ref: "#/components/schemas/StatesTrend"}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/queue:
    get:
      summary: "Jobs in the queue and what was allocated, over time"
      description: "A poll stands for the time since the one before it, unless that had gone stale. Means are kept as long as readings of the same period."
      x-roles: [user, admin]
      parameters:
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default an hour before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000, default: 1000}, description: The most points in a series}
      responses:
        "200":
          description: "The series running, pending, cpus_allocated, cpu_count, gpus_allocated and gpu_count, counted as in the status"
          content: {application/json: {schema: {$ref: "#/components/schemas/QueueTrend"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/map:
    get:
      summary: "Every GPU's state and jobs, in brief"
      x-roles: [user, admin]
      responses:
        "200":
          description: The map. It is never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Map"}}}
        "403": {$ref: "#/components/responses/Private"}
        "503": {$ref: "#/components/responses/NoData"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/replays/{name}:
    get:
      summary: What a rule would have done in the past (see alerts.md). Nothing is sent or stored.
      x-roles: [user, admin]
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default a week before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: target, in: query, schema: {type: string}, description: "By default where the rule is attached, or else cluster. A user's replay has only their own jobs."}
      responses:
        "200":
          description: The replay. It is never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Replay"}}}
        "403":
          description: "forbidden: a user asks for a rule that is not about jobs"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "404": {$ref: "#/components/responses/NoRule"}
        "503":
          description: "busy if too many replays are under way, stopping, or series_unavailable as for a query"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/digests:
    get:
      summary: "The weekly mail as it would be, for every user or for the caller. Nothing is sent."
      x-roles: [user, admin]
      parameters:
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: The end of the seven days}
      responses:
        "200":
          description: The mails. They are never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Digests"}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/digests/{user}:
    get:
      summary: Likewise for one user. Only admins may name another.
      x-roles: [user, admin]
      parameters:
        - {name: user, in: path, required: true, schema: {type: string}}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200":
          description: "The mail, if the user held GPUs"
          content: {application/json: {schema: {$ref: "#/components/schemas/Digests"}}}
        "403":
          description: "forbidden: a user names another"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/Busy"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/shares:
    get:
      summary: The caller's accounts in the fair-share tree (see scheduler.md)
      x-roles: [user, admin]
      parameters:
        - {name: all, in: query, schema: {type: boolean}, description: Every account that the caller may see}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "Adds GPU-time from then on, which takes as long as a ledger"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "With since, the end of that GPU-time. The shares are always the latest."}
      responses:
        "200":
          description: The accounts. They are never paged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Shares"}}}
        "404":
          description: "not_found: the cluster keeps no accounting"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503":
          description: "no_data until Slurm has been heard; with since, also busy or stopping as for a ledger"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/shares/{account}:
    get:
      summary: One account in the fair-share tree
      x-roles: [user, admin]
      parameters:
        - {name: account, in: path, required: true, schema: {type: string}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200":
          description: The account
          content: {application/json: {schema: {$ref: "#/components/schemas/Shares"}}}
        "404":
          description: "not_found: there is no such account that the caller may see"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503":
          description: "no_data until Slurm has been heard; with since, also busy or stopping as for a ledger"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts:
    get:
      summary: "The alerts that have fired, the newest first"
      description: Users get those about jobs that they may see. A page may be short and still have a next.
      x-roles: [user, admin]
      parameters:
        - {name: rule, in: query, schema: {type: string}, description: A rule's name}
        - {name: status, in: query, schema: {type: string, enum: [firing, resolved]}}
        - {name: severity, in: query, schema: {type: string, enum: [info, warning, critical]}}
        - {name: user, in: query, schema: {type: string}, description: Whose job it is about}
        - {name: job, in: query, schema: {type: string}, description: "An id, an array's id, or a run"}
        - $ref: "#/components/parameters/node"
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: It was firing then or later}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: It had fired by then}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of alerts
          content: {application/json: {schema: {$ref: "#/components/schemas/AlertPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/rules:
    get:
      summary: The rules for alerts
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200":
          description: A page of rules
          content: {application/json: {schema: {$ref: "#/components/schemas/RulePage"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a rule
      x-roles: [user, admin]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewRule"}, example: {name: hot, when: gpu.temperature > 80, for: 300, notify: [mail:owner]}}}
      responses:
        "201":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "409":
          description: "exists, or too_many"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/rules/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    get:
      summary: "A rule, with what is pending and firing"
      x-roles: [user, admin]
      responses:
        "200":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "404": {$ref: "#/components/responses/NoRule"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Change a rule
      description: "A key that is absent stays, and null resets it. A channel that is sent back as it was shown keeps its secret."
      x-roles: [user, admin]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RuleTerms"}, example: {for: "10m", severity: critical}}}
      responses:
        "200":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404": {$ref: "#/components/responses/NoRule"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: "Remove a rule, and resolve its alerts"
      x-roles: [user, admin]
      responses:
        "200":
          description: Its full name
          content: {application/json: {schema: {$ref: "#/components/schemas/Removed"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404": {$ref: "#/components/responses/NoRule"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/attachments/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: "Attach a rule to a target, optionally with channels in place of the rule's"
      x-roles: [user, admin]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewAttachment"}, example: {target: partition:gpu, notify: [mail:owner]}}}
      responses:
        "201":
          description: "The rule. Its notes tell if nobody would be told, or if the target is not known."
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "200":
          description: "Likewise, if it was attached there already"
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404":
          description: "not_found: there is no such rule or job"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "409":
          description: "ended, if the job has; or too_many"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Detach a rule
      x-roles: [user, admin]
      parameters:
        - {name: target, in: query, required: true, schema: {type: string}}
        - {name: user, in: query, schema: {type: string}, description: "Who attached it, if not the caller; for admins"}
      responses:
        "200":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404":
          description: "not_found: there is no such rule or attachment"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/silences/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: "Silence a rule for a while, at a target or else everywhere"
      x-roles: [user, admin]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSilence"}, example: {target: node:gpu07, for: 7200, comment: new board}}}
      responses:
        "201":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "200":
          description: "Likewise, if it replaces a silence"
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404":
          description: "not_found: there is no such rule or job"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "409":
          description: "ended, if the job has; or too_many"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Lift a silence
      x-roles: [user, admin]
      parameters:
        - {name: target, in: query, schema: {type: string, default: cluster}}
        - {name: user, in: query, schema: {type: string}, description: "Whose it is, if not the caller's; for admins"}
      responses:
        "200":
          description: The rule
          content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}
        "403": {$ref: "#/components/responses/NotYours"}
        "404":
          description: "not_found: there is no such rule or silence"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/tests/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: Post a test message to each channel that the caller's attachments of a rule use
      x-roles: [user, admin]
      responses:
        "202":
          description: The messages are in the queue
          content: {application/json: {schema: {$ref: "#/components/schemas/Tests"}}}
        "404": {$ref: "#/components/responses/NoRule"}
        "409":
          description: "no_channel: it would tell nobody"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "429":
          description: "too_many: the caller has used up this hour's tests"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/deliveries:
    get:
      summary: "Messages that wait, were sent or failed, the newest first. A user sees only their own mail."
      x-roles: [user, admin]
      parameters:
        - {name: status, in: query, schema: {type: string, enum: [waiting, sent, failed]}}
        - {name: rule, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of deliveries
          content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/deliveries/{id}:
    get:
      summary: One delivery
      x-roles: [user, admin]
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: The delivery
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        "404":
          description: "not_found: there is none that the caller may see"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens:
    get:
      summary: The tokens
      x-roles: [admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200":
          description: A page of tokens
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenPage"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Make a token
      description: A cookie or a proxy's word cannot make one.
      x-roles: [admin]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}, example: {name: ci, role: user, user: alice, signing: false}}}
      responses:
        "201":
          description: The token. Its secret is never shown again.
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenWithSecret"}}}
        "409":
          description: "exists: the name is taken"
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens/{name}:
    delete:
      summary: Remove a token
      x-roles: [admin]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Its name
          content: {application/json: {schema: {$ref: "#/components/schemas/Removed"}}}
        "404":
          description: not_found
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    cursor: {name: cursor, in: query, schema: {type: string}}
    node: {name: node, in: query, schema: {type: string}, description: "A host list, such as gpu[01-04]"}
    rule: {name: name, in: path, required: true, schema: {type: string}, description: A rule's name or full_name. The caller's own goes before an admin's.}
  responses:
    Error:
      description: |
        What any route may answer:
        400 bad_request, such as for an unknown or repeated parameter;
        401 unauthorized, login_ended (a cookie's) or sso_refused;
        403 forbidden or cross_site;
        413 too_large, past 16 KiB of body unless the route says otherwise;
        429 too_many_requests, and 503 too_many_connections or busy, past the limits in api.md;
        503 store_failed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Private:
      description: "forbidden: Slurm's PrivateData keeps nodes or partitions from the caller (see security.md)"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    OnlyJobs:
      description: "forbidden: a user asks for more than a job or the whole cluster"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotYours:
      description: "forbidden: the rule or target is not the user's own"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoJob:
      description: "not_found: there is no such job, or the caller may not see it"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoNode:
      description: "not_found: there is no such node"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoRule:
      description: "not_found: there is no such rule that the caller may see"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoData:
      description: "no_data: Slurm has not yet told what this needs, which for a user includes PrivateData"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoSeries:
      description: "series_unavailable: older series cannot be read from VictoriaMetrics, or are too many to hold. busy or stopping while it waits for them."
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Busy:
      description: "busy if too many such requests are under way, or stopping"
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Time: {type: string, description: "Unix seconds, now, a duration before now (90m), or a date in the hub's zone (with Z, in UTC)"}
    State: {type: string, enum: [down, free, suspended, unknown, startup, idle, hung, starved, light, working], description: See diagnosis.md}
    StateOrNull: {type: string, enum: [down, free, suspended, unknown, startup, idle, hung, starved, light, working, null], nullable: true}
    StateOrHeld: {type: string, enum: [down, free, suspended, unknown, startup, idle, hung, starved, light, working, held], description: held if the caller may not see its job}
    Counts: {type: object, additionalProperties: {type: integer}}
    Readings: {type: object, additionalProperties: {type: number, nullable: true}, description: "The newest values by metric, if they are under 30 s old"}
    Notes: {type: array, items: {type: string}, description: Sentences on what limits the answer}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          properties:
            code: {type: string, enum: [bad_request, bad_frame, too_many_points, unauthorized, login_ended, sso_refused, forbidden, cross_site, not_found, bad_method, exists, too_many, ended, no_channel, clock_skew, polling, shared_name, too_large, too_many_requests, too_many_connections, no_data, busy, stopping, series_unavailable, store_failed, munge_failed]}
            message: {type: string, description: For people; its words may change}
            field: {type: string, description: "The key at fault, in a rule, attachment, silence or replay"}
            offset: {type: integer, description: "Of the fault in an expression, in bytes from 0"}
        time: {type: number, description: "With clock_skew, the hub's clock"}
    Page:
      type: object
      required: [items, next]
      properties:
        next: {type: string, nullable: true, description: The cursor of the next page; null on the last}
    Removed:
      type: object
      properties:
        removed: {type: string}
    Health:
      type: object
      properties:
        status: {type: string, enum: [ok]}
    TencentAnswer:
      type: object
      description: tencent.md describes it
      properties:
        Response: {type: object, additionalProperties: true}
    LoginTerms:
      type: object
      properties:
        munge: {type: boolean, description: Whether it is accepted}
        uid: {type: integer, description: The hub's}
        fingerprint: {type: string, nullable: true, description: Of the hub's key; null without TLS}
    Login:
      type: object
      properties:
        token: {type: string, description: Absent if only the proof was asked for}
        expires_in: {type: integer}
        proof: {type: string, description: 'A credential of {"answers": NONCE}'}
    Caller:
      type: object
      properties:
        role: {type: string, enum: [agent, scheduler, user, admin]}
        user: {type: string, nullable: true, description: Null for a token that is nobody's}
    Link:
      type: object
      allOf: [$ref: "#/components/schemas/Caller"]
      properties:
        login: {type: string, description: The secret}
        expires_in: {type: integer}
        url: {type: string, nullable: true, description: The setting; null without it}
        certificate: {type: string, nullable: true, description: "Its SHA-256 in hex, if the hub made it"}
    LinkSecret:
      type: object
      required: [login]
      properties:
        login: {type: string}
    Token:
      type: object
      allOf: [$ref: "#/components/schemas/Caller"]
      properties:
        name: {type: string}
        created: {type: integer}
        secret_id: {type: string, nullable: true, description: Null but for a signing key}
    TokenWithSecret:
      type: object
      allOf: [$ref: "#/components/schemas/Token"]
      properties:
        token: {type: string, description: Unless it is a signing key}
        secret_key: {type: string, description: Of a signing key}
    NewToken:
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {type: string, enum: [agent, scheduler, user, admin]}
        user: {type: string, description: Whose jobs a user's token shows; by default its name}
        signing: {type: boolean, description: Make a signing key (see tencent.md)}
    TokenPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Token"}}
    Pushed:
      type: object
      properties:
        stored: {type: integer}
        repeated: {type: integer}
        too_old: {type: integer}
        too_new: {type: integer}
    Status:
      type: object
      properties:
        version: {type: string}
        time: {type: integer}
        simulated: {type: boolean, description: Whether sweat-sim feeds the hub}
        caller: {$ref: "#/components/schemas/Caller"}
        sees_all: {type: boolean, description: Whether the caller may see every job and each node's readings}
        login:
          type: object
          properties:
            by: {type: string, enum: [bearer, cookie, proxy]}
            logout_url: {type: string, nullable: true, description: A proxy's}
        private: {allOf: [$ref: "#/components/schemas/Private"], description: "With jobs, only those that the caller may see are counted. With nodes, agents, gpus and allocation are empty."}
        withheld: {type: string, nullable: true, description: "PrivateData's value, if it holds for the hub's own user"}
        agents: {allOf: [$ref: "#/components/schemas/Counts"], description: By status}
        gpus: {allOf: [$ref: "#/components/schemas/Counts"], description: By state}
        jobs: {allOf: [$ref: "#/components/schemas/Counts"], description: By Slurm's state. An array's tasks count one by one.}
        jobs_ended: {allOf: [$ref: "#/components/schemas/Counts"], description: "Likewise, of the last 24 hours"}
        allocation:
          type: object
          description: Slurm's totals; empty until it has named a node
          properties:
            cpu_count: {type: integer}
            cpus_allocated: {type: integer}
            gpu_count: {type: integer}
            gpus_allocated: {type: integer}
        deliveries:
          type: object
          nullable: true
          description: Null but for admins
          properties:
            waiting: {type: integer}
            retrying: {type: integer, description: How many of those}
            failed: {type: integer, description: "Within a day, with none sent to that recipient since"}
            channel: {type: string, nullable: true, description: "Of the latest trouble, as is error"}
            error: {type: string, nullable: true}
        storage:
          type: object
          properties:
            series: {type: string, enum: [sqlite, victoriametrics], description: Where older series are kept}
            reading: {allOf: [$ref: "#/components/schemas/Fault"], description: From VictoriaMetrics}
            writing: {allOf: [$ref: "#/components/schemas/Fault"], description: To VictoriaMetrics}
            missing: {type: string, nullable: true, description: "A sentence, if VictoriaMetrics has lately lacked series that were moved there"}
            move_percent: {type: integer, nullable: true, description: Of the history that is being moved; null if none is}
            chunks_moved: {type: integer, description: Since the hub started}
            chunks_stuck: {type: integer, description: "They stay in SQLite, because VictoriaMetrics did not give them back as they were"}
            periods_not_moved: {type: array, items: {type: integer}, description: Those that the hub keeps for longer than VictoriaMetrics does}
        remote_write:
          type: object
          nullable: true
          description: Null unless it is set up
          properties:
            failing_since: {type: integer, nullable: true}
            error: {type: string, nullable: true, description: Only for admins}
            behind: {type: integer, description: Seconds}
            samples_sent: {type: integer}
            samples_refused: {type: integer}
            refusal: {type: string, nullable: true, description: The receiver's reason; only for admins}
        reclaim: {$ref: "#/components/schemas/Reclaiming"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Private:
      type: object
      description: What Slurm's PrivateData keeps from the caller
      properties:
        jobs: {type: boolean}
        nodes: {type: boolean}
    Fault:
      type: object
      properties:
        failing_since: {type: integer, nullable: true, description: Null while it works}
        error: {type: string, nullable: true, description: Only for admins}
    Scheduler:
      type: object
      properties:
        time: {type: integer, nullable: true, description: Of the last good poll}
        age: {type: integer, nullable: true}
        stale: {type: boolean, description: "The last poll failed, or is more than two intervals and 10 s old"}
        error: {type: string, nullable: true}
        accounting_error: {type: string, nullable: true}
    Freshness:
      type: object
      description: Of one of Slurm's lists
      properties:
        time: {type: integer, nullable: true}
        age: {type: integer, nullable: true}
        error: {type: string, nullable: true, description: If the last try failed}
    Metric:
      type: object
      properties:
        name: {type: string}
        id: {type: integer}
        unit: {type: string, nullable: true}
        resolution: {type: number}
        domain: {type: string, enum: [gpu, node, job]}
        aggregation: {type: string, enum: [mean, sum]}
        description: {type: string}
        prometheus:
          type: object
          properties:
            name: {type: string}
            type: {type: string, enum: [gauge, counter]}
            factor: {type: number, description: From its unit to Prometheus's}
    MetricPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Metric"}}
    PartitionPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              state: {type: string, nullable: true}
              nodes: {type: string, nullable: true}
              time_limit: {type: integer, nullable: true, description: Null for none}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Job:
      type: object
      properties:
        id: {type: string, description: "As squeue shows it, as a string"}
        run: {type: string, nullable: true, description: CLUSTER:RAW_ID:SUBMIT_TIME; null for a whole array or heterogeneous job}
        raw_id: {type: integer, nullable: true}
        name: {type: string}
        user: {type: string, nullable: true}
        uid: {type: integer, nullable: true}
        account: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        qos: {type: string, nullable: true}
        interactive: {type: boolean, description: "Whether it is a shell or a notebook, which may be quiet for longer"}
        state: {type: string, description: "Slurm's, in capitals; ENDED if it has not told how"}
        reason: {type: string, nullable: true}
        exit_code: {type: integer, nullable: true, description: "128 + N after signal N"}
        tasks: {type: object, additionalProperties: {type: integer}, nullable: true, description: "For a whole array or heterogeneous job, how many are in each state"}
        submit: {type: integer}
        start: {type: integer, nullable: true}
        end: {type: integer, nullable: true}
        elapsed: {type: integer, nullable: true, description: "From start to end, or to the last poll; for a single run, without suspensions"}
        time_limit: {type: integer, nullable: true, description: Null for none}
        nodes: {type: string, nullable: true, description: A host list}
        node_count: {type: integer}
        cpu_count: {type: integer}
        gpu_count: {type: integer}
        gpu_type: {type: string, nullable: true}
        verdict: {allOf: [$ref: "#/components/schemas/StateOrNull"], description: A state; null if it has held no GPU}
        state_now: {allOf: [$ref: "#/components/schemas/StateOrNull"], description: Null unless it holds GPUs now}
        util_mean: {type: number, nullable: true}
        states: {type: object, additionalProperties: {type: number}, description: GPU-seconds in each state that has any}
        gpu_seconds: {type: number, description: Their sum}
        lost_seconds: {type: number}
    JobPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items:
          type: array
          items:
            allOf: [$ref: "#/components/schemas/Job"]
            properties:
              util_timeline: {type: array, items: {type: integer, nullable: true}, description: Only with timeline}
        total: {type: integer, description: The items on all pages}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Figures:
      type: object
      description: "Of one GPU, or over all of a job's"
      properties:
        util_mean: {type: number, nullable: true}
        util_max: {type: number, nullable: true}
        mem_activity_mean: {type: number, nullable: true}
        mem_used_max: {type: number, nullable: true}
        mem_total: {type: number, nullable: true}
        power_mean: {type: number, nullable: true}
        power_limit: {type: number, nullable: true}
        temperature_max: {type: number, nullable: true}
        processes_max: {type: number, nullable: true}
        sm_clock_mean: {type: number, nullable: true}
        sm_active_mean: {type: number, nullable: true}
        tensor_active_mean: {type: number, nullable: true}
        flop_util_estimate: {type: number, nullable: true, description: "Tensor activity times SM clock over its maximum, as a percentage"}
    Report:
      type: object
      allOf: [$ref: "#/components/schemas/Job", $ref: "#/components/schemas/Figures"]
      properties:
        headline: {type: string, nullable: true}
        evidence: {type: string, nullable: true}
        advice: {type: string, nullable: true}
        explanations:
          type: array
          description: Other states that matter
          items:
            type: object
            properties:
              state: {$ref: "#/components/schemas/State"}
              evidence: {type: string, nullable: true}
              advice: {type: string, nullable: true}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        outliers:
          type: array
          description: An array's tasks that are unlike the rest
          items:
            type: object
            properties:
              job: {type: string}
              nodes: {type: string, nullable: true}
              reason: {type: string}
        timeline:
          type: object
          nullable: true
          description: "Null for a whole array, and before it has held GPUs"
          properties:
            start: {type: integer}
            step: {type: integer}
            states: {type: array, items: {$ref: "#/components/schemas/State"}, description: "The commonest in each step, of 32 at most"}
        energy_joules: {type: number, nullable: true, description: "Of its GPUs, while their power was read"}
        output: {type: string, nullable: true, description: The path of its stdout}
        errors: {type: string, nullable: true, description: The path of its stderr}
        disagreements:
          type: array
          description: Between who holds a GPU and who uses it (see attribution.md)
          items:
            type: object
            properties:
              kind: {type: string, enum: [other_job, no_job, not_held]}
              gpu: {type: string}
              seconds: {type: number}
              message: {type: string}
        gpus: {type: array, items: {$ref: "#/components/schemas/JobGpu"}}
        parts: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "Each task or component, if the whole was asked for"}
        other_runs: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "That the id fits, 20 at most"}
        notes: {$ref: "#/components/schemas/Notes"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    JobGpu:
      type: object
      allOf: [$ref: "#/components/schemas/Figures"]
      properties:
        name: {type: string, description: "gpu01:0, or gpu01:0/1 for a MIG slice, with ? for what is unknown"}
        node: {type: string}
        index: {type: integer, nullable: true, description: "The card's, as nvidia-smi shows it"}
        slice: {type: integer, nullable: true, description: A MIG slice's number; null for a whole card}
        uuid: {type: string, nullable: true}
        model: {type: string, nullable: true}
        job: {type: string}
        slurm_index: {type: integer, nullable: true}
        share: {type: number, nullable: true, description: "Of the card; under 1 for shards, MPS and MIG slices"}
        shared: {type: boolean, description: Whether other jobs may have the same device}
        basis: {type: string, enum: [slurm, process, file, null], nullable: true, description: "How it was identified: slurm or process; file in `sweat explain`"}
        verdict: {$ref: "#/components/schemas/State"}
        state_now: {$ref: "#/components/schemas/StateOrNull"}
        states: {type: object, additionalProperties: {type: number}}
        gpu_seconds: {type: number}
        lost_seconds: {type: number}
        util_timeline: {type: array, items: {type: number, nullable: true}, description: Its mean utilisation in each step of its run's timeline}
        in_use_seconds: {type: number, description: With the job's own processes on it}
    TimelinePage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              job: {type: string}
              spans:
                type: array
                description: "Time that the job did not hold it, or that is not judged yet, has none"
                items:
                  type: object
                  properties:
                    start: {type: integer}
                    end: {type: integer}
                    state: {$ref: "#/components/schemas/State"}
        period: {type: integer}
        since: {type: integer}
        until: {type: integer}
    Finding:
      type: object
      properties:
        kind: {type: string, description: See diagnosis.md}
        job: {type: string, nullable: true}
        nodes: {type: array, items: {type: string}}
        gpus: {type: array, items: {type: string}, description: Their names}
        start: {type: integer}
        end: {type: integer}
        lost_seconds: {type: number, nullable: true, description: GPU-time that it is known to have cost; null if that is unknown}
        evidence: {type: string, nullable: true}
        advice: {type: string, nullable: true}
    FindingPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items:
          type: array
          items:
            allOf: [$ref: "#/components/schemas/Finding"]
            properties:
              open: {type: boolean, description: Only with since}
        complete: {type: boolean, description: "Only with since: false if the nodes ran too many jobs to look at them all"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Node:
      type: object
      properties:
        name: {type: string}
        in_slurm: {type: boolean, nullable: true, description: Whether Slurm has a node of this name; null with no data from Slurm}
        state: {type: string, nullable: true, description: "Slurm's state and flags, joined by commas"}
        reason: {type: string, nullable: true}
        partitions: {type: array, items: {type: string}}
        cpu_count: {type: integer, nullable: true}
        cpus_allocated: {type: integer, nullable: true}
        memory: {type: integer, nullable: true, description: "Bytes, by Slurm"}
        memory_allocated: {type: integer, nullable: true}
        gpu_type: {type: string, nullable: true}
        gpu_count: {type: integer}
        down: {type: boolean, description: Whether it can start no job}
        agent:
          type: object
          properties:
            status: {type: string, enum: [reporting, silent, none]}
            time: {type: integer, nullable: true, description: Of its newest frame}
            clock_shift: {type: integer, nullable: true}
            shared_name: {type: boolean, description: "Several agents report under this name, so none of them is heard"}
            sources:
              type: array
              items:
                type: object
                properties:
                  name: {type: string, nullable: true}
                  status: {type: string, enum: [ok, absent, degraded, failed]}
                  message: {type: string, nullable: true}
                  at_fault: {type: boolean}
        metrics: {$ref: "#/components/schemas/Readings"}
        states: {allOf: [$ref: "#/components/schemas/Counts"], description: "GPUs by state, and as held those of jobs that the caller may not see"}
        util_mean: {type: number, nullable: true, description: "Over its GPUs now, with a MIG slice as its fraction of a card"}
        gpus: {type: array, items: {$ref: "#/components/schemas/NodeGpu"}}
        split_cards: {type: array, items: {$ref: "#/components/schemas/Card"}, description: Those whose MIG slices are among gpus}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}, description: "Up to 5 of its GPUs within a week, the latest of each sort and the hardware's by preference, for those who see all jobs"}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}, description: The open ones about it or its GPUs}
        troubles:
          type: array
          description: "What is wrong with it, the worst first"
          items:
            type: object
            properties:
              level: {type: string, enum: [fault, warning, waste]}
              text: {type: string}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Card:
      type: object
      properties:
        name: {type: string}
        index: {type: integer, nullable: true}
        uuid: {type: string, nullable: true}
        model: {type: string, nullable: true}
        minor: {type: integer, nullable: true}
        bus: {type: string, nullable: true, description: Its PCI address}
        metrics: {$ref: "#/components/schemas/Readings"}
        health:
          type: object
          description: "What its ECC, remapping and slowdown readings say"
          properties:
            status: {type: string, enum: [ok, degraded, failed, null], nullable: true, description: Null with no such reading}
            text: {type: string, nullable: true}
            advice: {type: string, nullable: true}
    NodeGpu:
      type: object
      allOf: [$ref: "#/components/schemas/Card"]
      properties:
        slice: {type: integer, nullable: true}
        parent: {type: string, nullable: true, description: A MIG slice's card's UUID}
        shared: {type: boolean, description: "Held in shards or MPS shares, or used by MPS clients"}
        slurm_index: {type: integer, nullable: true}
        state: {allOf: [$ref: "#/components/schemas/StateOrNull"], description: Null if the caller may not see its job}
        allocated: {type: boolean}
        jobs:
          type: array
          description: Its holders
          items:
            type: object
            properties:
              id: {type: string}
              run: {type: string}
              user: {type: string, nullable: true}
              state: {$ref: "#/components/schemas/State"}
              share: {type: number, nullable: true}
        hidden_jobs: {type: integer, description: How many more there are that the caller may not see; at most 1 where jobs are private}
        processes:
          type: array
          items:
            type: object
            properties:
              pid: {type: integer}
              uid: {type: integer, nullable: true}
              mem_used: {type: integer, nullable: true}
              raw_id: {type: integer, nullable: true}
              sluid: {type: string, nullable: true}
              owner: {type: string, enum: [holder, other_job, no_job, null], nullable: true}
    NodePage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items:
          type: array
          description: "Without events, findings and scheduler, and unless troubles asks for them, without troubles and the GPUs' metrics, health and processes"
          items:
            allOf: [$ref: "#/components/schemas/Node"]
            properties:
              gpu_states: {type: array, items: {$ref: "#/components/schemas/StateOrHeld"}, description: Only with brief}
        total: {type: integer, description: "With search, only, sort or reverse"}
        counts: {allOf: [$ref: "#/components/schemas/Counts"], description: "With one of those and troubles: how many each choice of only would give, and all"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Map:
      type: object
      properties:
        nodes:
          type: array
          description: Those with GPUs
          items:
            type: object
            properties:
              name: {type: string}
              state: {type: string, nullable: true, description: "Slurm's, as is reason, if it can start no job"}
              reason: {type: string, nullable: true}
              gpus: {type: array, items: {type: array, minItems: 2, items: {oneOf: [{type: string}, {type: integer}]}}, description: 'Each such as ["0", "idle", 12]: its index, its StateOrHeld, and the position in jobs of each holder that the caller may see'}
        jobs:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              name: {type: string, nullable: true}
              user: {type: string, nullable: true}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Series:
      type: object
      properties:
        labels:
          type: object
          description: As far as they apply
          properties:
            node: {type: string}
            gpu: {type: string, nullable: true, description: "The index, or 0/1 for a slice"}
            uuid: {type: string, nullable: true}
            job: {type: string}
            run: {type: string}
        times: {type: array, items: {type: integer}, description: The starts of the windows that have a value}
        values: {type: array, items: {type: number}}
        min: {type: array, items: {type: number}, description: "Only with detail, as are max and covered"}
        max: {type: array, items: {type: number}}
        covered: {type: array, items: {type: number}, description: Seconds}
    SeriesPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Series"}}
        metric: {type: string}
        unit: {type: string, nullable: true}
        period: {type: integer, description: The seconds from one point to the next}
        since: {type: integer}
        until: {type: integer}
        kept_since: {type: integer, description: Where the stored period that it is read from has expired}
        notes: {$ref: "#/components/schemas/Notes"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Event:
      type: object
      properties:
        time: {type: number, description: When it began}
        last_time: {type: number}
        count: {type: integer}
        node: {type: string}
        kind: {type: string, enum: [xid, driver, slurmd, gpu_missing]}
        gpu: {type: string, nullable: true, description: The name of the card or slice; null if there is none or it is unknown}
        uuid: {type: string, nullable: true}
        bus: {type: string, nullable: true}
        xid: {type: integer, nullable: true}
        pid: {type: integer, nullable: true, description: "The process that the driver named, which need not be at fault"}
        meaning: {type: string, nullable: true, description: Null where the text says it all}
        cause: {type: string, enum: [program, hardware, system, null], nullable: true, description: The likely one}
        advice: {type: string, nullable: true}
        text: {type: string, nullable: true, description: The log's first line}
    EventPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Trend:
      type: object
      properties:
        period: {type: integer, description: The seconds from one point to the next}
        since: {type: integer}
        until: {type: integer}
        items:
          type: array
          items:
            type: object
            properties:
              labels:
                type: object
                properties:
                  name: {type: string}
              times: {type: array, items: {type: integer}, description: The starts of the periods that have a value}
              values: {type: array, items: {type: number}, description: Their means}
        next: {type: string, nullable: true, description: Always null}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    StatesTrend:
      type: object
      allOf: [$ref: "#/components/schemas/Trend"]
      properties:
        total:
          type: object
          description: Of the ledger from since to until
          properties:
            states: {type: object, additionalProperties: {type: number}}
            lost_seconds: {type: number}
        notes: {$ref: "#/components/schemas/Notes"}
    QueueTrend:
      type: object
      allOf: [$ref: "#/components/schemas/Trend"]
      properties:
        private: {allOf: [$ref: "#/components/schemas/Private"], description: "With jobs the first two series are empty, and with nodes the others"}
    Ledger:
      type: object
      properties:
        by: {type: string}
        since: {type: integer, description: "As asked, but within the hub's history"}
        until: {type: integer}
        history_start: {type: integer, nullable: true, description: Null until the scheduler has listed a node with GPUs}
        currency: {type: string, nullable: true}
        items:
          type: array
          items:
            allOf: [$ref: "#/components/schemas/Amounts"]
            properties:
              kind: {type: string, description: "The value of by; or others or unheld, which have no name"}
              name: {type: string, nullable: true}
        total: {allOf: [$ref: "#/components/schemas/Amounts"], description: Of all the items. Its gpu_seconds are the cluster's capacity.}
        jobs:
          type: array
          description: "The 10 that lost most. An array is one, with no run."
          items:
            allOf: [$ref: "#/components/schemas/Amounts"]
            properties:
              id: {type: string}
              run: {type: string, nullable: true}
              name: {type: string, nullable: true}
              user: {type: string, nullable: true}
              account: {type: string, nullable: true}
        notes: {$ref: "#/components/schemas/Notes"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Amounts:
      type: object
      properties:
        gpu_seconds: {type: number, description: The sum of the states}
        states: {type: object, additionalProperties: {type: number}, description: Whole GPU-seconds in every state}
        lost_seconds: {type: number}
        lost_while_queued_seconds: {type: number, description: The part of that in which other jobs waited for such GPUs}
        energy_kwh: {type: number, nullable: true, description: Of the metered time; null with none}
        metered_seconds: {type: number}
        cost: {type: number, nullable: true, description: Of gpu_seconds; null if any of them has no price}
        lost_cost: {type: number, nullable: true}
        energy_cost: {type: number, nullable: true}
    Overview:
      type: object
      properties:
        user: {type: string, nullable: true, description: "The caller; null for a token that is nobody's, which gets all the jobs that it may see"}
        counts: {allOf: [$ref: "#/components/schemas/Counts"], description: "How many of their jobs and tasks are RUNNING, SUSPENDED and PENDING"}
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "Nine at most: running, pending, then lately ended"}
        jobs_left_out: {type: integer, description: How many more rows the queue would fill}
        free: {type: array, items: {$ref: "#/components/schemas/FreeGpus"}, nullable: true, description: As in a Cluster; null if it cannot be told}
        free_notes: {type: array, items: {type: string}, nullable: true, description: That answer's notes}
        free_error: {type: string, nullable: true, description: Why not}
        source: {type: string, enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Cluster:
      type: object
      properties:
        part: {type: string}
        jobs: {type: string}
        unit: {type: string, description: Of bands and types. Memory is in bytes.}
        bands:
          type: array
          description: "Over all types, the shortest first"
          items:
            allOf: [$ref: "#/components/schemas/ClusterAmounts"]
            properties:
              from: {type: integer, description: The time limit of the band before}
              time_limit: {type: integer, nullable: true, description: Null for none}
              partitions: {type: array, items: {type: string}, description: Those with that limit}
        types: {type: array, items: {$ref: "#/components/schemas/ClusterType"}}
        free: {type: array, items: {$ref: "#/components/schemas/FreeGpus"}, description: "For each type of GPU, whatever the part and unit"}
        in_use: {type: object, additionalProperties: {type: integer}, nullable: true, description: "How many held GPUs are in each state. Null without agents, and for a user who names partitions."}
        reservations:
          type: array
          description: "Those on the table's nodes, the earliest first"
          items:
            type: object
            properties:
              name: {type: string, nullable: true}
              nodes: {type: string, nullable: true}
              node_count: {type: integer, description: In the table}
              start: {type: integer}
              end: {type: integer}
              active: {type: boolean}
              maintenance: {type: boolean}
        reservations_read: {$ref: "#/components/schemas/Freshness"}
        notes: {$ref: "#/components/schemas/Notes"}
        source: {type: string, enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    ClusterType:
      type: object
      properties:
        name: {type: string, description: "Such as h100:4, cpu=32, Mem=256000"}
        node_count: {type: integer}
        cpu_count: {type: integer, description: "Of one node, as are memory and gpu_count"}
        memory: {type: integer, description: The least; the others have up to 2% more}
        gpu_count: {type: integer}
        gpu_type: {type: string, nullable: true}
        gpu_memory: {type: integer, nullable: true, description: "Bytes of the smallest GPU that an agent reports, or null"}
        gpu_memory_max: {type: integer, nullable: true, description: Of the largest}
        bands: {type: array, items: {$ref: "#/components/schemas/ClusterAmounts"}, description: One for each of the cluster's bands}
    FreeGpus:
      type: object
      description: "The GPUs of one type, for the shortest job"
      allOf: [$ref: "#/components/schemas/ClusterAmounts"]
      properties:
        type: {type: string, nullable: true}
        gpu_memory: {type: integer, nullable: true}
        gpu_memory_max: {type: integer, nullable: true}
    ClusterAmounts:
      type: object
      properties:
        available: {type: integer}
        running: {type: integer}
        reserved: {type: integer}
        stranded: {type: integer}
        down: {type: integer}
        total: {type: integer, description: The sum of the others}
    Shares:
      type: object
      properties:
        user: {type: string, nullable: true, description: The caller}
        algorithm: {type: string, enum: [fair_tree, classic, basic]}
        affects_priority: {type: boolean, description: False under priority/basic or with PriorityWeightFairShare=0}
        accounts: {type: array, items: {$ref: "#/components/schemas/ShareAccount"}, description: Each before those in it}
        shares: {allOf: [$ref: "#/components/schemas/Freshness"], description: Of sshare's reply}
        ledger:
          type: object
          nullable: true
          description: Of the GPU-time; null unless since was given
          properties:
            since: {type: integer}
            until: {type: integer}
            notes: {$ref: "#/components/schemas/Notes"}
        source: {type: string, enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    ShareFigures:
      type: object
      properties:
        raw_shares: {oneOf: [{type: integer, nullable: true}, {type: string, enum: [parent]}]}
        raw_usage: {type: number, nullable: true, description: sshare's RawUsage}
        share: {type: number, nullable: true, description: "From 0 to 1, of the account that it competes in; null with Fairshare=parent"}
        usage: {type: number, nullable: true, description: Likewise}
        level_fs: {oneOf: [{type: number, nullable: true}, {type: string, enum: [inf]}], description: Null except under Fair Tree}
        fair_share: {type: number, nullable: true, description: "The factor, from 0 to 1. Under Fair Tree only members have one."}
        gpu_seconds: {type: number, nullable: true, description: Held by its jobs and its sub-accounts'. Null unless the caller may see them all.}
        lost_seconds: {type: number, nullable: true}
        unknown_seconds: {type: number, nullable: true, description: "Held, but not judged"}
    SubAccount:
      type: object
      allOf: [$ref: "#/components/schemas/ShareFigures"]
      properties:
        account: {type: string}
        parent: {type: string, nullable: true, description: "Null for the root, and where it is private"}
        ranked_in: {type: string, nullable: true, description: "The account that it competes in: its parent, unless that has Fairshare=parent"}
        cluster_share: {type: number, nullable: true, description: From 0 to 1}
        cluster_usage: {type: number, nullable: true, description: From 0 to 1}
    ShareAccount:
      type: object
      allOf: [$ref: "#/components/schemas/SubAccount"]
      properties:
        private: {type: boolean, description: Whether Slurm shows the caller only their own membership}
        level: {type: string, nullable: true, description: "The account that its members and sub-accounts compete in: itself, unless it has Fairshare=parent"}
        meaning: {type: string, nullable: true, description: A sentence on what the figures mean for priority}
        members:
          type: array
          description: One for each association
          items:
            allOf: [$ref: "#/components/schemas/ShareFigures"]
            properties:
              user: {type: string}
              partition: {type: string, nullable: true}
        sub_accounts: {type: array, items: {$ref: "#/components/schemas/SubAccount"}, description: Those directly in it}
    Why:
      type: object
      description: The keys from reason on are there only for a pending job.
      properties:
        job: {$ref: "#/components/schemas/WhyJob"}
        pending: {type: boolean}
        other_parts: {type: array, items: {$ref: "#/components/schemas/WhyJob"}, description: Up to 20 other records of its array or heterogeneous job}
        other_part_count: {type: integer}
        notes: {$ref: "#/components/schemas/Notes"}
        source: {type: string, enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
        reason:
          type: object
          properties:
            code: {type: string, nullable: true, description: "Slurm's, as is detail"}
            detail: {type: string, nullable: true}
            meaning: {type: string, nullable: true, description: "Null for an unknown code, as is advice"}
            advice: {type: string, nullable: true}
        least_nodes: {type: integer, description: Less than the job's node_count if it asks for a range}
        dependencies:
          type: array
          description: "Up to 20, failed ones first"
          items:
            type: object
            properties:
              condition: {type: string, nullable: true}
              id: {type: string, nullable: true}
              status: {type: string, nullable: true}
              states: {allOf: [$ref: "#/components/schemas/Counts"], description: That job's tasks by state}
        dependency_count: {type: integer}
        any_dependency: {type: boolean, description: Whether one of them is enough}
        quotas: {type: array, items: {$ref: "#/components/schemas/WhyQuota"}, description: "Each limit that fits Slurm's code, and that the job would break"}
        priority:
          type: object
          properties:
            value: {type: integer, nullable: true}
            basis: {type: string, enum: [factors, hand, submission, held, null], nullable: true}
            factors:
              type: array
              description: One for each partition
              items:
                type: object
                properties:
                  partition: {type: string, nullable: true}
                  priority: {type: integer}
                  fair_share: {type: integer}
                  age: {type: integer}
                  job_size: {type: integer}
                  partition_factor: {type: integer}
                  qos: {type: integer}
                  association: {type: integer}
                  tres: {type: integer}
                  site: {type: integer}
                  nice: {type: integer}
        nodes:
          type: object
          nullable: true
          description: Those that could run it; null if that is unknown
          properties:
            total: {type: integer, description: The sum of the next four}
            busy: {type: integer}
            idle: {type: integer}
            reserved: {type: integer}
            down: {type: integer}
            types:
              type: array
              items:
                allOf: [$ref: "#/components/schemas/NodeCounts"]
                properties:
                  type: {type: string}
        shorter:
          type: array
          nullable: true
          description: "Time limits that would open more nodes, the longest first; null if that is unknown"
          items:
            allOf: [$ref: "#/components/schemas/NodeCounts"]
            properties:
              time_limit: {type: integer}
              partition: {type: string, nullable: true}
              reservation: {type: string, nullable: true}
              until: {type: integer, nullable: true, description: The reservation's start}
        rank:
          type: object
          nullable: true
          properties:
            position: {type: integer}
            of: {type: integer}
            partition: {type: string}
            ahead: {type: array, items: {$ref: "#/components/schemas/WhyJob"}, description: The first 5 before it}
        no_rank: {type: string, nullable: true, description: A sentence on why it has none}
        estimated_start: {type: integer, nullable: true}
        factors_read: {$ref: "#/components/schemas/Freshness"}
        quotas_read: {$ref: "#/components/schemas/Freshness"}
    NodeCounts:
      type: object
      properties:
        total: {type: integer, description: The sum of the others}
        busy: {type: integer}
        idle: {type: integer}
        reserved: {type: integer}
        down: {type: integer}
    WhyJob:
      type: object
      properties:
        id: {type: string}
        run: {type: string}
        raw_id: {type: integer}
        name: {type: string}
        user: {type: string, nullable: true}
        account: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        qos: {type: string, nullable: true}
        state: {type: string}
        reason: {type: string, nullable: true}
        task_count: {type: integer, description: "1, unless it stands for an array's waiting tasks"}
        submit: {type: integer}
        start: {type: integer, nullable: true}
        end: {type: integer, nullable: true}
        time_limit: {type: integer, nullable: true}
        nodes: {type: string, nullable: true}
        node_count: {type: integer}
        cpu_count: {type: integer}
        gpu_count: {type: integer}
        gpu_type: {type: string, nullable: true}
        state_now: {allOf: [$ref: "#/components/schemas/StateOrNull"], description: "Of its GPUs. Only for the job asked about and a quota's jobs, if the caller may see their reports."}
    WhyQuota:
      type: object
      description: "Memory is in MiB and time in minutes, as Slurm counts them."
      properties:
        name: {type: string, description: "As sacctmgr has it, such as GrpTRES"}
        tres: {type: string, nullable: true, description: Such as gres/gpu}
        owner: {type: string, enum: [user, account, qos, partition_qos]}
        qos: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        account: {type: string, nullable: true}
        user: {type: string, nullable: true}
        limit: {type: integer}
        used: {type: number, nullable: true, description: Null for a limit on each job}
        requested: {type: number, nullable: true, description: Null for unlimited time}
        too_big: {type: boolean, description: Whether the job is over the limit by itself}
        jobs:
          type: array
          description: "The 20 that use most, of those that the caller may see"
          items:
            allOf: [$ref: "#/components/schemas/WhyJob"]
            properties:
              amount: {type: number}
        job_count: {type: integer}
    Rule:
      type: object
      properties:
        name: {type: string}
        owner: {type: string, nullable: true, description: The user whose own it is; null for the admins'}
        full_name: {type: string, description: "NAME, or OWNER/NAME"}
        ready_made: {type: boolean, description: "Whether the hub came with it, however it was edited since"}
        severity: {type: string, enum: [info, warning, critical]}
        when: {type: string, description: The expression}
        threshold: {type: number, nullable: true, description: Null unless it compares a number}
        unit: {type: string, nullable: true, description: Of the threshold}
        per: {type: string, enum: [gpu, node, job, cluster]}
        for: {type: integer}
        clear: {type: number, nullable: true, description: As it was set; null for the default}
        clear_for: {type: integer, nullable: true, description: Likewise}
        resolves_at: {type: number, nullable: true, description: "clear, or its default"}
        resolves_after: {type: integer, description: "clear_for, or its default"}
        notify: {type: array, items: {type: string}, description: "Its own channels. Here as everywhere, a URL is cut after its host."}
        advice: {type: string, nullable: true}
        created: {type: integer}
        status: {type: string, enum: [unattached, ok, pending, firing, silenced, hidden], description: "By what the caller may see; hidden if that is only jobs, and it is about nodes or the cluster"}
        targets: {type: array, items: {type: string}, description: Those of its attachments}
        attachments:
          type: array
          items:
            type: object
            properties:
              target: {type: string}
              user: {type: string, nullable: true, description: Null for an admin's}
              notify: {type: array, items: {type: string}, description: Whom it tells}
              created: {type: integer}
              submitted: {type: integer, nullable: true, description: "A job's, as is ended"}
              ended: {type: integer, nullable: true}
        silences:
          type: array
          items:
            type: object
            properties:
              target: {type: string}
              user: {type: string, nullable: true}
              until: {type: integer}
              comment: {type: string, nullable: true}
              author: {type: string, nullable: true}
        pending: {type: integer, description: How many subjects are}
        firing: {type: integer}
        subjects:
          type: array
          description: "Up to 5000, the firing first"
          items:
            allOf: [$ref: "#/components/schemas/Subject"]
            properties:
              status: {type: string, enum: [pending, firing]}
              silenced: {type: boolean}
              seen: {type: integer, description: Where its data ends}
        notes: {type: array, items: {type: string}, description: Sentences of warning}
    RulePage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Rule"}, description: Without subjects and notes}
        notes: {$ref: "#/components/schemas/Notes"}
    RuleTerms:
      type: object
      description: "As in a Rule. A duration may also be text, such as 5m, and clear may have a unit."
      properties:
        name: {type: string}
        when: {type: string}
        for: {oneOf: [{type: number, nullable: true}, {type: string}]}
        severity: {type: string, enum: [info, warning, critical, null], nullable: true}
        notify: {type: array, items: {type: string}, nullable: true}
        per: {type: string, enum: [gpu, node, job, cluster, null], nullable: true}
        clear: {oneOf: [{type: number, nullable: true}, {type: string}]}
        clear_for: {oneOf: [{type: number, nullable: true}, {type: string}]}
        advice: {type: string, nullable: true}
    NewRule: {type: object, allOf: [$ref: "#/components/schemas/RuleTerms"], required: [name, when]}
    NewAttachment:
      type: object
      required: [target]
      properties:
        target: {type: string, description: "cluster, or KIND:NAME (see alerts.md)"}
        notify: {type: array, items: {type: string}, nullable: true, description: In place of the rule's channels}
    NewSilence:
      type: object
      required: [for]
      properties:
        target: {type: string, nullable: true, description: By default cluster}
        for: {oneOf: [{type: number}, {type: string}], description: "Seconds, or such as 2h"}
        comment: {type: string, nullable: true}
    Tests:
      type: object
      properties:
        items:
          type: array
          items:
            type: object
            properties:
              channel: {type: string}
              id: {type: integer, description: Of its delivery}
        notes: {$ref: "#/components/schemas/Notes"}
    Subject:
      type: object
      properties:
        node: {type: string, nullable: true}
        gpu: {type: string, nullable: true, description: "Its index, as a string: 0, or 0/1 for a MIG slice"}
        uuid: {type: string, nullable: true}
        job: {type: string, nullable: true, description: "As squeue shows it, as a string"}
        run: {type: string, nullable: true}
        name: {type: string, nullable: true, description: "The job's, as are user and account"}
        user: {type: string, nullable: true}
        account: {type: string, nullable: true}
        value: {oneOf: [{type: number, nullable: true}, {type: string}], description: "The reading, state or Xid when it fired, or in a Rule the latest that held; for a silent agent, seconds"}
        since: {type: integer}
        until: {type: integer, nullable: true, description: Null while it fires}
        last_value: {oneOf: [{type: number, nullable: true}, {type: string}], description: The value at until}
        alert: {type: integer, nullable: true, description: The id of its Alert; null while it is pending}
    Alert:
      type: object
      properties:
        id: {type: integer}
        rule: {type: string}
        owner: {type: string, nullable: true, description: The rule's}
        status: {type: string, enum: [firing, resolved]}
        severity: {type: string, enum: [info, warning, critical]}
        when: {type: string}
        place: {type: string, nullable: true, description: Its subjects in words}
        since: {type: integer, description: When the condition was first seen}
        fired: {type: integer}
        resolved: {type: integer, nullable: true}
        reason: {type: string, nullable: true, description: Why it resolved}
        evidence: {type: string, nullable: true}
        advice: {type: string, nullable: true}
        subjects: {type: array, items: {$ref: "#/components/schemas/Subject"}, description: The first 1000}
        subject_count: {type: integer}
        gpu_seconds: {type: number, description: For which the condition was seen to hold}
        gpu_seconds_firing: {type: number, description: The part of that after it fired}
        told:
          type: array
          description: Each channel that a message was posted to
          items:
            type: object
            properties:
              channel: {type: string}
              user: {type: string, nullable: true, description: Whom it was for}
    AlertPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Alert"}}
    Replay:
      type: object
      properties:
        rule: {type: string}
        when: {type: string}
        per: {type: string, enum: [gpu, node, job, cluster]}
        for: {type: integer, description: Seconds}
        targets:
          type: array
          description: Where it was tried
          items:
            type: object
            properties:
              target: {type: string}
              user: {type: string, nullable: true, description: If only that user's jobs counted}
        since: {type: integer, description: "As asked, but within the 10 s data"}
        until: {type: integer}
        complete: {type: boolean, description: "False if it ran out of time, and so ends at an earlier until"}
        alert_count: {type: integer}
        alerts: {type: array, items: {$ref: "#/components/schemas/Alert"}, description: "The first 5,000, as the history has them, but without evidence and advice. Their ids count from 1."}
        message_count: {type: integer}
        told:
          type: array
          items:
            type: object
            properties:
              channel: {type: string, description: Without its secret}
              user: {type: string, nullable: true, description: For mail:owner}
              messages: {type: integer}
        gpu_seconds: {type: number, description: "At stake: GPU-time in which the condition of an alert held"}
        gpu_seconds_firing: {type: number, description: The part of that after it had fired}
        notes: {$ref: "#/components/schemas/Notes"}
    Delivery:
      type: object
      properties:
        id: {type: integer}
        key: {type: string, description: "The message's delivery key, and what comes before the @ in its Message-ID"}
        status: {type: string, enum: [waiting, sent, failed]}
        channel: {type: string, description: "A URL has only its scheme, host and port"}
        user: {type: string, nullable: true, description: "Whose jobs it is about, for mail:owner and a user's own attachment"}
        recipients: {type: string, nullable: true, description: "A mail's addresses, joined by commas, once it has been tried"}
        rule: {type: string, nullable: true}
        kind: {type: string, nullable: true, description: The message's status}
        summary: {type: string, nullable: true}
        error: {type: string, nullable: true, description: Of the last attempt. A mail that was sent has one if some of its addresses were refused.}
        attempts: {type: integer}
        created: {type: integer}
        due: {type: integer, nullable: true, description: "When it is next tried; null if it is over, or waits behind another"}
        finished: {type: integer, nullable: true}
    DeliveryPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
    AlertMessage:
      type: object
      description: "What a webhook is sent, by POST. Messages about idle jobs, and digests, have further keys."
      properties:
        delivery: {type: string, description: "Unique to this message and channel, and the same in a repeat"}
        rule: {type: string}
        owner: {type: string, nullable: true, description: "The user whose rule it is, or null"}
        status: {type: string, description: "firing or resolved; test; warning or cancelled, of an idle job; or digest"}
        severity: {type: string, enum: [info, warning, critical]}
        when: {type: string, description: The rule's expression}
        summary: {type: string, description: "One sentence, which may have a job's name"}
        time: {type: integer, description: When the message was written}
        subjects: {type: array, items: {$ref: "#/components/schemas/Subject"}, description: Up to 5000}
        subject_count: {type: integer, description: With those that are left out}
        alerts: {type: array, items: {$ref: "#/components/schemas/AlertMessageItem"}, description: Only if the status is firing or resolved}
        diagnosis: {type: string, nullable: true, description: "This and the next four are the first alert's, if there are several"}
        evidence: {type: string, nullable: true}
        advice: {type: string, nullable: true}
        url: {type: string, nullable: true, description: A page of the dashboard}
        command: {type: string, nullable: true, description: What to run to see more}
        cancel_time: {type: integer, nullable: true, description: "Only of an idle job: when it is to be cancelled, or null if it is not"}
        text: {type: string, description: Plain lines for people; only in some messages that have no alerts}
    AlertMessageItem:
      type: object
      properties:
        id: {type: integer, description: The message that resolves it has the same}
        place: {type: string, nullable: true, description: "Its GPUs, nodes and jobs, in words"}
        since: {type: integer, description: When the condition began to hold}
        fired: {type: integer}
        resolved: {type: integer, nullable: true, description: "Null while it fires, though it may no longer concern this channel"}
        reason: {type: string, nullable: true, description: Why it is over}
        diagnosis: {type: string, nullable: true}
        evidence: {type: string, nullable: true, description: As it was when the alert fired}
        advice: {type: string, nullable: true}
        url: {type: string, nullable: true, description: A page of the dashboard}
        command: {type: string, nullable: true}
        subject_count: {type: integer}
        gpu_seconds: {type: number, description: The time of its GPUs since the condition began to hold}
        gpu_seconds_firing: {type: number, description: The part of that after it fired}
    Digests:
      type: object
      properties:
        since: {type: integer, description: "Seven days before until, but within the hub's history"}
        until: {type: integer}
        due: {type: integer, nullable: true, description: When the next mail is; null if it is turned off}
        items: {type: array, items: {$ref: "#/components/schemas/Digest"}, description: "One for each user who held GPUs, the greatest loss first"}
    DigestAmounts:
      type: object
      properties:
        gpu_seconds: {type: integer, description: "Held, as in the ledger"}
        lost_seconds: {type: integer}
        lost_while_queued_seconds: {type: integer}
        unknown_seconds: {type: integer}
        lost_cost: {type: number, nullable: true, description: Null without prices}
        mostly: {allOf: [$ref: "#/components/schemas/StateOrNull"], description: The state in which most was lost}
    Digest:
      type: object
      allOf: [$ref: "#/components/schemas/DigestAmounts"]
      properties:
        rule: {type: string, enum: [digest]}
        status: {type: string, enum: [digest]}
        severity: {type: string, enum: [info]}
        time: {type: integer}
        user: {type: string}
        since: {type: integer}
        until: {type: integer}
        currency: {type: string, nullable: true}
        subjects:
          type: array
          description: "The 5 jobs that lost most. An array is one, with no run."
          items:
            allOf: [$ref: "#/components/schemas/DigestAmounts"]
            properties:
              job: {type: string}
              run: {type: string, nullable: true}
              name: {type: string, nullable: true}
              user: {type: string, nullable: true}
              account: {type: string, nullable: true}
        change:
          type: object
          nullable: true
          description: The one that would help most
          properties:
            cause: {type: string, description: "A state, or a kind of finding"}
            lost_seconds: {type: integer}
            job_count: {type: integer}
            job: {type: string, description: The one that evidence and advice are from}
        summary: {type: string}
        text: {type: string}
        diagnosis: {type: string, nullable: true}
        evidence: {type: string, nullable: true}
        advice: {type: string, nullable: true}
        command: {type: string}
        url: {type: string, description: A page of the dashboard}
        withheld: {type: string, nullable: true, description: "Only in a preview: why it would not be sent, or null"}
    Reclaiming:
      type: object
      properties:
        mode: {type: string, enum: ["off", dry_run, warn, cancel]}
        warn_after: {type: integer, description: Seconds}
        warn_again_after: {type: integer}
        cancel_after: {type: integer}
        max_per_hour: {type: integer}
        polls_slurm: {type: boolean, description: "If not, nothing is done"}
        operator: {type: boolean, nullable: true, description: Whether the hub has operator rights in Slurm; null if that is not known}
        operator_problem: {type: string, nullable: true, description: Null unless a check has found no such rights}
    IdleJob:
      type: object
      properties:
        job: {type: string, description: Of a heterogeneous job its leader}
        run: {type: string}
        name: {type: string, nullable: true}
        user: {type: string, nullable: true}
        account: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        nodes: {type: string, nullable: true}
        state: {type: string, enum: [idle, hung]}
        since: {type: integer, description: It has been in that state without a break}
        evidence: {type: string, nullable: true, description: Null until a step has been due}
    Reclaim:
      type: object
      description: "A notice of one has the keys of an alert's message, with the rule reclaim, the status warning or cancelled, text in place of alerts, and cancel_time, which is null unless it threatens that."
      allOf: [$ref: "#/components/schemas/IdleJob"]
      properties:
        id: {type: integer}
        time: {type: integer}
        mode: {type: string, enum: [dry_run, warn, cancel]}
        action: {type: string, enum: [warning, second_warning, cancel]}
        outcome: {type: string, enum: [dry_run, posted, delivered, undelivered, spared, cancelling, cancelled, refused, failed, unknown]}
        reason: {type: string, nullable: true}
    ReclaimJob:
      type: object
      allOf: [$ref: "#/components/schemas/IdleJob"]
      properties:
        stage: {type: string, enum: [watched, warned, warned_again, cancelling, cancelled, left]}
        reason: {type: string, nullable: true, description: "What keeps it from its next step, or from being cancelled; null if nothing does"}
        next_action: {type: string, enum: [warning, second_warning, cancel, null], nullable: true}
        next_time: {type: integer, nullable: true, description: The earliest; null if there is to be no step}
        cancel_time: {type: integer, nullable: true, description: Likewise}
    ReclaimPage:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Reclaim"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/ReclaimJob"}, description: "On the first page, each idle or hung job"}
        reclaim: {$ref: "#/components/schemas/Reclaiming"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
