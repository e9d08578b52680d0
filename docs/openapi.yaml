openapi: 3.0.3
info:
  title: sweat hub
  version: "1"
  description: |
    Times are Unix seconds, and durations seconds. An unknown value is null or absent.
    New keys and new states may be added. x-roles says who may use a route.

    A failure has a fitting status and an Error. An unknown or repeated parameter is a 400.
    A list has "items" and "next"; pass "next" as cursor until it is null.

    A browser's cookie, or a proxy's single sign-on, may stand in for a token (see security.md).
    Anything but a GET then needs the header Sweat-Dashboard, or it is a 403, cross_site.
    A 401 is unauthorized, login_ended (a cookie's) or sso_refused.
security: [{bearer: []}]
paths:
  /:
    get:
      summary: The dashboard (see dashboard.md)
      x-roles: anyone
      security: []
      responses:
        "200": {description: HTML}
    post:
      summary: Tencent Cloud Monitor's API (see tencent.md)
      description: A GET with the header X-TC-Action is one too. It takes a signing key, not a token.
      x-roles: signed
      security: []
      responses:
        "200": {description: 'Any answer or error, within {"Response": ...}'}
  /app.css: &asset
    get:
      summary: A file of the dashboard
      x-roles: anyone
      security: []
      responses:
        "200": {description: The file}
  /app.js: *asset
  /icon.svg: *asset
  /healthz:
    get:
      summary: Whether the hub is up and its store works
      x-roles: anyone
      security: []
      responses:
        "200": {description: '{"status": "ok"}'}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      summary: States, findings, the queue and the hub's health, for Prometheus (see prometheus.md)
      x-roles: [user, admin]
      parameters:
        - {name: holders, in: query, schema: {type: boolean}, description: "Add a series for each GPU of each job that the caller may see"}
      responses:
        "200": {description: Prometheus's text format, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/login:
    get:
      summary: The terms of a login through MUNGE
      x-roles: anyone
      security: []
      responses:
        "200": {description: "munge: whether it is accepted; uid: the hub's; fingerprint: its key's"}
    post:
      summary: Exchange a MUNGE credential for a short-lived token
      description: |
        The credential is restricted to the hub's uid. Its payload is JSON: sweat_login
        (user, agent, or none for only the proof), nonce, and channel (the fingerprint that
        the client saw, "verified" if it checked the hub otherwise, or "plain").
      x-roles: anyone
      security: []
      requestBody: {content: {text/plain: {}}}
      responses:
        "200": {description: 'token, expires_in, and proof: a credential of {"answers": NONCE}'}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/login/links:
    post:
      summary: Make a link that logs a browser in as the caller, once
      description: The link is URL/#/VIEW?login=SECRET. A cookie or a proxy's word cannot make one.
      x-roles: [user, admin]
      responses:
        "201": {description: "login (the secret), expires_in, role, user, url (the setting; null without it), and certificate (its SHA-256 in hex if the hub made it, else null)"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/session:
    parameters: [{name: Sweat-Dashboard, in: header, required: true, schema: {enum: ["1"]}}]
    post:
      summary: Exchange a link's secret for a cookie
      x-roles: anyone
      security: []
      requestBody: {content: {application/json: {example: {login: SECRET}}}}
      responses:
        "200": {description: "role and user, and the cookie. Under single sign-on the link is only used up, and there are none of these"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End the cookie's session, if there is one
      x-roles: anyone
      security: []
      responses:
        "200": {description: "{}"}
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
      requestBody: {content: {application/vnd.sweat.frames: {}}}
      responses:
        "200": {description: "How many frames were stored, repeated, too_old and too_new"}
        "409": {description: "clock_skew, with the hub's clock as time; or polling, from a hub that polls Slurm itself"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/status:
    get:
      summary: The hub, the caller, and the cluster's totals
      x-roles: [user, admin]
      responses:
        "200": {description: "version, time, simulated (whether sweat-sim feeds the hub), caller (role, user), sees_all (whether they may see every job and each node's readings), login (by: bearer, cookie or proxy; and for a proxy, logout_url), scheduler, reclaim (a Reclaiming), and counts: agents by status, gpus by state, jobs by Slurm state, and jobs_ended, those of the last 24 hours, likewise. An array's tasks count one by one. allocation has Slurm's cpu_count, cpus_allocated, gpu_count and gpus_allocated, and is empty until it has named a node. private says what PrivateData keeps from the caller: with jobs, only those that they may see are counted, and with nodes, the counts of agents, gpus and allocation are empty. withheld is PrivateData's value if it holds for the hub's own user, or null. deliveries is null but for admins: how many are waiting, how many of those are retrying, how many failed within a day with none sent to that recipient since, and the channel and error of the latest trouble"}
  /api/v1/overview:
    get:
      summary: A few of the caller's own jobs, and what is free
      x-roles: [user, admin]
      responses:
        "200": {description: An Overview}
        "503": {description: "An Error: no_data"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/metrics:
    get:
      summary: The catalogue
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200": {description: "A list of name, id, unit, resolution, domain, aggregation, description, and prometheus (name, type, and the factor to its unit)"}
  /api/v1/partitions:
    get:
      summary: Slurm's partitions
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200": {description: "A list of name, state, nodes and time_limit (null for none), and scheduler"}
        "403": {description: "An Error: PrivateData keeps partitions from the caller"}
  /api/v1/jobs:
    get:
      summary: The jobs that the caller may see
      description: Filters take several values, joined by commas. All but verdict and search apply before arrays are folded.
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
        - {name: sort, in: query, schema: {enum: [id, submit, start, end, elapsed, gpus, util, lost, name, user, account, partition, state, verdict, now]}, description: "Rising, but lost is falling, and now has the worst state first"}
        - {name: reverse, in: query, schema: {type: boolean}}
        - {name: search, in: query, schema: {type: string}, description: "Words, joined by spaces. Each must be part of the id, name, user, account, partition, state, state_now or reason for waiting, in any case"}
        - {name: timeline, in: query, schema: {type: boolean}, description: "Adds util_timeline to each item: its GPUs' mean utilisation from its start on, in 32 equal steps at most, null where unknown. Empty for a whole array"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A list of jobs
          content:
            application/json:
              schema:
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: string, nullable: true}
                  total: {type: integer, description: The items on all pages}
                  scheduler: {$ref: "#/components/schemas/Scheduler"}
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
        "404": {description: "There is no such job, or the caller may not see it"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/timelines/{id}:
    get:
      summary: The states of a job's GPUs over time
      description: Time is cut into steps as for a query, and a step has the state that took most of it.
      x-roles: [user, admin]
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "123, 123_4, 123+0, or a run"}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "By default the job's start"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000}, description: "The most steps; 1,000 by default"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: "A list with an item for each GPU, and period, since and until. An item has name, job, and spans, each with start, end and state. Time that the job did not hold it, or that is not judged yet, has no span."}
        "404": {description: "There is no such job, or the caller may not see it"}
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
        "404": {description: "The queue has no such job, or Slurm keeps it from the caller"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes:
    get:
      summary: Every node that Slurm or an agent has named
      x-roles: [user, admin]
      parameters:
        - {name: brief, in: query, schema: {type: boolean}, description: "Each item has only its name, what Slurm says of it, down (whether it can start no job), and gpu_states: a state for each GPU, or held if the caller may not see its job"}
        - {name: troubles, in: query, schema: {type: boolean}, description: "Each item also has troubles, and its GPUs' metrics, health and processes"}
        - {name: partition, in: query, schema: {type: string}}
        - {name: node, in: query, schema: {type: string}, description: "A host list. Names that are no node's are passed over."}
        - {name: search, in: query, schema: {type: string}, description: "Words that must all be in a node's name, state, reason, GPU type or partitions, in any case"}
        - {name: only, in: query, schema: {enum: [trouble, down, silent, free, gpus]}, description: "Nodes with any trouble, that can start no job, without a reporting agent, with free GPUs, or with any GPUs"}
        - {name: sort, in: query, schema: {enum: [name, trouble, state, type, free, util, cpu]}, description: "The worst trouble and the greatest amount come first, and what is unknown last either way"}
        - {name: reverse, in: query, schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: "A list of Node, without events, findings, troubles and the GPUs' metrics, health and processes, and scheduler. With search, only, sort or reverse it has total. With troubles as well it has counts: how many each choice of only would give, and all"}
        "403": {description: "An Error: PrivateData keeps nodes from the caller, as it does one node"}
  /api/v1/nodes/{name}:
    get:
      summary: One node
      x-roles: [user, admin]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The node
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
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
        - {name: period, in: query, schema: {enum: [10, 60, 300, 3600, 86400]}, description: "By default the finest that is kept and gives at most 1,000 points"}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000}, description: "In place of period: the most points in a series. The answer's period is then a round multiple of a stored one, and the same for any job if since and until are given."}
        - {name: stat, in: query, schema: {enum: [mean, min, max, covered]}}
        - {name: per_device, in: query, schema: {type: boolean}, description: "For a metric that adds up: the mean for one card or node, of those that were read, in place of the sum"}
        - {name: by, in: query, schema: {enum: [gpu, node, job, cluster]}, description: "By default gpu for a GPU's metric, and else node"}
        - {name: detail, in: query, schema: {type: boolean}, description: "Adds min, max and covered to each series"}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: "A list of Series, and metric, unit, period, since, until, kept_since, notes and scheduler"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events:
    get:
      summary: Events, in the order in which they began (see sources.md)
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
        "200": {description: A list of Event}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cluster:
    get:
      summary: What is free, by type of node and the job's time limit (see scheduler.md)
      x-roles: [user, admin]
      parameters:
        - {name: part, in: query, schema: {enum: [cpu, largemem, gpu, all]}, description: "By default gpu, or all without GPUs"}
        - {name: jobs, in: query, schema: {enum: [all, whole, shared], default: all}}
        - {name: unit, in: query, schema: {enum: [nodes, cores, gpus, memory]}, description: "By default gpus for the part gpu, else nodes"}
        - {name: partition, in: query, schema: {type: string}, description: Names joined by commas}
      responses:
        "200": {description: A Cluster. It is never paged.}
        "403": {description: "An Error: PrivateData keeps nodes or partitions from the caller"}
        "503": {description: "An Error: no_data until Slurm has been heard"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/findings:
    get:
      summary: What is wrong now with the cluster, its nodes and running jobs, the costliest first
      description: A user gets those of the cluster, lost GPUs, and those of the jobs that they may see.
      x-roles: [user, admin]
      parameters:
        - {name: kind, in: query, schema: {type: string}, description: Kinds of finding joined by commas}
        - $ref: "#/components/parameters/node"
        - {name: since, in: query, schema: {type: string}, description: "With 1 to 64 nodes: the findings that overlap this time, each with open. After the open ones come those of jobs that have ended, and of GPUs that were lost or stranded. Past stray processes and repeat offenders are not kept, and a node's past Xids are among its events."}
        - {name: until, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: "A list of Finding, with scheduler. With since it has complete, which is false if the nodes ran too many jobs to look at them all"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/reclaims:
    get:
      summary: The audit record of reclaiming, the newest first (see reclaiming.md)
      description: A user gets their own jobs, and those of accounts that they coordinate.
      x-roles: [user, admin]
      parameters:
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default a week ago}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: "A list of Reclaim, with reclaim (a Reclaiming), scheduler, and jobs: on the first page, a ReclaimJob for each idle or hung job"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/ledger:
    get:
      summary: GPU-time by state, with energy and cost (see ledger.md)
      x-roles: [user, admin]
      parameters:
        - {name: by, in: query, schema: {enum: [user, account, partition, node, gpu-type], default: user}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default a week before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200": {description: A Ledger. It is never paged.}
        "503": {description: "An Error: busy if too many ledgers are under way, or stopping"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/states:
    get:
      summary: How many GPUs were in each state, over time (see ledger.md)
      x-roles: [user, admin]
      parameters: &trend
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: By default an hour before until}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: points, in: query, schema: {type: integer, minimum: 2, maximum: 10000, default: 1000}, description: The most points in a series}
      responses:
        "200": {description: "A Trend with a series for each state, which add up to the capacity. since may be up to a period earlier than was asked, and both ends are within what the ledger knows, so the first and last mean may be of part of a period. It also has notes, and total: the states and lost_seconds of the ledger from since to until."}
        "503": {description: "An Error: busy if too many are under way, or stopping"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/queue:
    get:
      summary: Jobs in the queue and what was allocated, over time
      description: A poll stands for the time since the one before it, unless that had gone stale. Means are kept as long as readings of the same period.
      x-roles: [user, admin]
      parameters: *trend
      responses:
        "200": {description: "A Trend with the series running, pending, cpus_allocated, cpu_count, gpus_allocated and gpu_count, counted as in the status. It also has private, as the status does: with jobs the first two series are empty, and with nodes the others."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/map:
    get:
      summary: Every GPU's state and jobs, in brief
      x-roles: [user, admin]
      responses:
        "200": {description: "nodes, jobs and scheduler; it is never paged. A node with GPUs has its name, Slurm's state and reason if it can start no job, and gpus. Each of those is an array, such as [\"0\", \"idle\", 12]: its index, its state (held if the caller may not see its job), and the position in jobs of each holder that they may see. A job has id, name and user."}
        "403": {description: "An Error: PrivateData keeps nodes from the caller"}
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
        "200": {description: A Replay. It is never paged.}
        "403": {description: "An Error, if a user asks for a rule that is not about jobs"}
        "503": {description: "An Error: busy if too many replays are under way, or stopping"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/digests:
    get:
      summary: The weekly mail as it would be, for every user or for the caller. Nothing is sent.
      x-roles: [user, admin]
      parameters:
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: The end of the seven days}
      responses:
        "200": {description: Digests. It is never paged.}
        "503": {description: "An Error: busy if too many ledgers are under way, or stopping"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/digests/{user}:
    get:
      summary: Likewise for one user. Only admins may name another.
      x-roles: [user, admin]
      parameters:
        - {name: user, in: path, required: true, schema: {type: string}}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200": {description: Digests}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/shares:
    get:
      summary: The caller's accounts in the fair-share tree (see scheduler.md)
      x-roles: [user, admin]
      parameters:
        - {name: all, in: query, schema: {enum: ["false", "true"]}, description: Every account that the caller may see}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "Adds GPU-time from then on, which takes as long as a ledger"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "With since, the end of that GPU-time. The shares are always the latest."}
      responses:
        "200": {description: Shares. It is never paged.}
        "404": {description: "An Error, if the cluster keeps no accounting"}
        "503": {description: "An Error: no_data, or with since, busy or stopping"}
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
        "200": {description: Shares}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts:
    get:
      summary: The alerts that have fired, the newest first
      description: Users get those about jobs that they may see. A page may be short and still have a next.
      x-roles: [user, admin]
      parameters:
        - {name: rule, in: query, description: A rule's name}
        - {name: status, in: query, schema: {enum: [firing, resolved]}}
        - {name: severity, in: query, schema: {enum: [info, warning, critical]}}
        - {name: user, in: query, description: Whose job it is about}
        - {name: job, in: query, description: "An id, an array's id, or a run"}
        - $ref: "#/components/parameters/node"
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: It was firing then or later}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: It had fired by then}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: A list of Alert}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/rules:
    get:
      summary: The rules for alerts
      x-roles: [user, admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200": {description: "A list of Rule, without subjects and notes. The list has notes of its own."}
    post:
      summary: Add a rule
      description: |
        Takes name and when, and optionally for, severity, notify, per, clear, clear_for and advice,
        as in Rule. A duration may also be text, such as 5m, and clear may have a unit. An error
        about one key names it as field, here and in attaching, silencing and replaying. For when it
        also has the offset of the fault, in bytes from 0.
      x-roles: [user, admin]
      requestBody: {content: {application/json: {example: {name: hot, when: gpu.temperature > 80, for: 300, notify: ["mail:owner"]}}}}
      responses:
        "201": {description: The Rule}
        "409": {description: "exists, or too_many"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/rules/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    get:
      summary: A rule, with what is pending and firing
      x-roles: [user, admin]
      responses:
        "200": {description: A Rule}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Change a rule
      description: |
        Takes the keys of a POST. One that is absent stays, and null resets it. A channel that is
        sent back as it was shown keeps its secret.
      x-roles: [user, admin]
      responses:
        "200": {description: The Rule}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a rule, and resolve its alerts
      x-roles: [user, admin]
      responses:
        "200": {description: '{"removed": NAME}'}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/attachments/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: Attach a rule to a target, optionally with channels in place of the rule's
      x-roles: [user, admin]
      requestBody: {content: {application/json: {example: {target: "partition:gpu", notify: ["mail:owner"]}}}}
      responses:
        "201": {description: "The Rule. Its notes tell if nobody would be told, or if the target is not known."}
        "200": {description: "Likewise, if it was attached there already"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Detach a rule
      x-roles: [user, admin]
      parameters:
        - {name: target, in: query, required: true}
        - {name: user, in: query, description: "Who attached it, if not the caller; for admins"}
      responses:
        "200": {description: The Rule}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/silences/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: Silence a rule for a while, at a target or else everywhere
      x-roles: [user, admin]
      requestBody: {content: {application/json: {example: {target: "node:gpu07", for: 7200, comment: new board}}}}
      responses:
        "201": {description: The Rule}
        "200": {description: "Likewise, if it replaces a silence"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Lift a silence
      x-roles: [user, admin]
      parameters:
        - {name: target, in: query, schema: {default: cluster}}
        - {name: user, in: query, description: "Whose it is, if not the caller's; for admins"}
      responses:
        "200": {description: The Rule}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/tests/{name}:
    parameters: [$ref: "#/components/parameters/rule"]
    post:
      summary: Post a test message to each channel that the caller's attachments of a rule use
      x-roles: [user, admin]
      responses:
        "202": {description: "items, each with a channel and the id of its delivery; and notes"}
        "409": {description: "no_channel: it would tell nobody"}
        "429": {description: "too_many: the caller has used up this hour's tests"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/deliveries:
    get:
      summary: Messages that wait, were sent or failed, the newest first. A user sees only their own mail.
      x-roles: [user, admin]
      parameters:
        - {name: status, in: query, schema: {enum: [waiting, sent, failed]}}
        - {name: rule, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {description: A list of Delivery}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/alerts/deliveries/{id}:
    get:
      summary: One delivery
      x-roles: [user, admin]
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200": {description: A Delivery}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens:
    get:
      summary: The tokens
      x-roles: [admin]
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/cursor"]
      responses:
        "200": {description: "A list of name, role, user, created and secret_id (null but for a signing key)"}
    post:
      summary: Make a token
      description: A cookie or a proxy's word cannot make one.
      x-roles: [admin]
      requestBody: {content: {application/json: {example: {name: ci, role: user, user: alice, signing: false}}}}
      responses:
        "201": {description: "The same, with the secret as token, or with signing as secret_key"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens/{name}:
    delete:
      summary: Remove a token
      x-roles: [admin]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: '{"removed": NAME}'}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    cursor: {name: cursor, in: query, schema: {type: string}}
    node: {name: node, in: query, schema: {type: string}, description: "A host list, such as gpu[01-04]"}
    rule: {name: name, in: path, required: true, schema: {type: string}, description: "A rule's name or full_name. The caller's own goes before an admin's."}
  responses:
    Error:
      description: A failure
      content: {application/json: {example: {error: {code: not_found, message: there is no job 12}}}}
  schemas:
    Time: {type: string, description: "Unix seconds, now, a duration before now (90m), or a date in the hub's zone (with Z, in UTC)"}
    Rule:
      properties:
        name: {}
        owner: {description: The user whose own it is; null for the admins'}
        full_name: {description: "NAME, or OWNER/NAME"}
        ready_made: {description: "Whether the hub came with it, however it was edited since"}
        severity: {enum: [info, warning, critical]}
        when: {description: The expression}
        threshold: {description: Null unless it compares a number}
        unit: {description: Of the threshold}
        per: {enum: [gpu, node, job, cluster]}
        for: {}
        clear: {description: As it was set; null for the default}
        clear_for: {description: Likewise}
        resolves_at: {description: "clear, or its default"}
        resolves_after: {description: "clear_for, or its default"}
        notify: {description: "Its own channels. Here as everywhere, a URL is cut after its host."}
        advice: {}
        created: {}
        status: {enum: [unattached, ok, pending, firing, silenced, hidden], description: "By what the caller may see; hidden if that is only jobs, and it is about nodes or the cluster"}
        targets: {description: Those of its attachments}
        attachments: {description: "Each with target, user (null for an admin's), notify (whom it tells), created, and for a job submitted and ended"}
        silences: {description: "Each with target, user, until, comment and author"}
        pending: {description: How many subjects are}
        firing: {}
        subjects: {description: "Up to 5000, the firing first: Subject, with status, silenced, and seen (where its data ends)"}
        notes: {description: Sentences of warning}
    Subject:
      properties:
        node: {}
        gpu: {description: "Its index, as a string: 0, or 0/1 for a MIG slice"}
        uuid: {}
        job: {description: "As squeue shows it, as a string"}
        run: {}
        name: {description: "The job's, as are user and account"}
        user: {}
        account: {}
        value: {description: "The reading, state or Xid when it fired, or in a Rule the latest that held; for a silent agent, seconds"}
        since: {}
        until: {description: Null while it fires}
        last_value: {description: The value at until}
        alert: {description: The id of its Alert; null while it is pending}
    Alert:
      properties:
        id: {}
        rule: {}
        owner: {description: The rule's}
        status: {enum: [firing, resolved]}
        severity: {}
        when: {}
        place: {description: Its subjects in words}
        since: {description: When the condition was first seen}
        fired: {}
        resolved: {}
        reason: {description: Why it resolved}
        evidence: {}
        advice: {}
        subjects: {description: The first 1000 of its Subject}
        subject_count: {}
        gpu_seconds: {description: For which the condition was seen to hold}
        gpu_seconds_firing: {description: The part of that after it fired}
        told: {description: "Each channel that a message was posted to, with the user whom it was for"}
    Trend:
      properties:
        period: {description: The seconds from one point to the next}
        since: {}
        until: {}
        items: {description: "Each has labels.name, times (the starts of the periods that have a value) and values (their means)"}
        next: {description: Always null}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Scheduler:
      properties:
        time: {description: Of the last good poll}
        age: {}
        stale: {description: "The last poll failed, or is more than two intervals and 10 s old"}
        error: {}
        accounting_error: {}
    Cluster:
      properties:
        part: {}
        jobs: {}
        unit: {description: Of bands and types. Memory is in bytes.}
        bands: {description: "ClusterAmounts over all types, the shortest band first, each with from and time_limit (seconds; null for none), and the partitions that have that limit"}
        types: {description: A list of ClusterType}
        free: {description: "For each type of GPU, whatever the part and unit: type, gpu_memory, gpu_memory_max, and ClusterAmounts of GPUs for the shortest job"}
        in_use: {description: "How many held GPUs are in each state. Null without agents, and for a user who names partitions."}
        reservations: {description: "Those on the table's nodes, the earliest first: name, nodes, node_count (in the table), start, end, active, maintenance"}
        reservations_read: {description: "time, age and error of that list"}
        notes: {description: Sentences on what the figures leave out}
        source: {enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    ClusterType:
      properties:
        name: {description: "Such as h100:4, cpu=32, Mem=256000"}
        node_count: {}
        cpu_count: {description: "Of one node, as are memory and gpu_count"}
        memory: {description: "The least; the others have up to 2% more"}
        gpu_count: {}
        gpu_type: {}
        gpu_memory: {description: "Bytes of the smallest GPU that an agent reports, or null"}
        gpu_memory_max: {description: Of the largest}
        bands: {description: ClusterAmounts for each of the cluster's bands}
    ClusterAmounts:
      properties:
        available: {}
        running: {}
        reserved: {}
        stranded: {}
        down: {}
        total: {description: The sum of the others}
    Job:
      properties:
        id: {description: "As squeue shows it, as a string"}
        run: {description: "CLUSTER:RAW_ID:SUBMIT_TIME; null for a whole array or heterogeneous job"}
        raw_id: {}
        name: {}
        user: {}
        uid: {}
        account: {}
        partition: {}
        qos: {}
        interactive: {description: "Whether it is a shell or a notebook, which may be quiet for longer"}
        state: {description: "Slurm's, in capitals; ENDED if it has not told how"}
        reason: {}
        exit_code: {description: 128 + N after signal N}
        tasks: {description: "For a whole array or heterogeneous job, how many are in each state"}
        submit: {}
        start: {}
        end: {}
        elapsed: {description: "From start to end, or to the last poll; for a single run, without suspensions"}
        time_limit: {description: Null for none}
        nodes: {description: A host list}
        node_count: {}
        cpu_count: {}
        gpu_count: {}
        gpu_type: {}
        verdict: {description: A state; null if it has held no GPU}
        state_now: {description: Null unless it holds GPUs now}
        util_mean: {}
        states: {description: GPU-seconds in each state that has any}
        gpu_seconds: {description: Their sum}
        lost_seconds: {}
    Report:
      allOf: [$ref: "#/components/schemas/Job"]
      properties:
        headline: {}
        evidence: {}
        advice: {}
        explanations: {description: "Other states that matter, each with state, evidence and advice"}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        outliers: {description: "An array's tasks that are unlike the rest, each with job, nodes and reason"}
        timeline: {description: "start, step, and states: the commonest in each step, of 32 at most. Null for a whole array."}
        util_max: {description: "This and the rest of JobGpu's figures are over all of its GPUs"}
        mem_activity_mean: {}
        mem_used_max: {}
        mem_total: {}
        power_mean: {}
        power_limit: {}
        temperature_max: {}
        processes_max: {}
        sm_clock_mean: {}
        sm_active_mean: {}
        tensor_active_mean: {}
        flop_util_estimate: {}
        energy_joules: {description: "Of its GPUs, while their power was read"}
        output: {description: The path of its stdout}
        errors: {description: The path of its stderr}
        disagreements: {description: "Each has kind, gpu, seconds and message (see attribution.md)"}
        notes: {description: Sentences on what limits the report}
        gpus: {type: array, items: {$ref: "#/components/schemas/JobGpu"}}
        parts: {description: "A Job for each task or component, if the whole was asked for"}
        other_runs: {description: "A Job for each other run that the id fits, 20 at most"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    JobGpu:
      properties:
        name: {description: "gpu01:0, or gpu01:0/1 for a MIG slice, with ? for what is unknown"}
        node: {}
        index: {description: "The card's, as nvidia-smi shows it"}
        slice: {description: A MIG slice's number; null for a whole card}
        uuid: {}
        model: {}
        job: {}
        slurm_index: {}
        share: {description: "Of the card; under 1 for shards, MPS and MIG slices"}
        shared: {description: Whether other jobs may have the same device}
        basis: {description: "How it was identified: slurm or process; file in `sweat explain`"}
        verdict: {}
        state_now: {}
        states: {}
        gpu_seconds: {}
        lost_seconds: {}
        util_mean: {}
        util_max: {}
        mem_activity_mean: {}
        mem_used_max: {}
        mem_total: {}
        power_mean: {}
        power_limit: {}
        temperature_max: {}
        processes_max: {}
        sm_clock_mean: {}
        sm_active_mean: {}
        tensor_active_mean: {}
        flop_util_estimate: {description: "Tensor activity times SM clock over its maximum, as a percentage"}
        util_timeline: {description: Its mean utilisation in each step of its run's timeline}
        in_use_seconds: {description: With the job's own processes on it}
    Finding:
      properties:
        kind: {description: See diagnosis.md}
        job: {}
        nodes: {}
        gpus: {description: Their names}
        start: {}
        end: {}
        lost_seconds: {description: GPU-time that it is known to have cost; null if that is unknown}
        evidence: {}
        advice: {}
    Node:
      properties:
        name: {}
        in_slurm: {description: Whether Slurm has a node of this name; null with no data from Slurm}
        state: {description: "Slurm's state and flags, joined by commas"}
        reason: {}
        partitions: {}
        cpu_count: {}
        cpus_allocated: {}
        memory: {description: "Bytes, by Slurm"}
        memory_allocated: {}
        gpu_type: {}
        gpu_count: {}
        agent: {description: "status (reporting, silent or none), time, clock_shift, and sources, each with name, status, message and at_fault"}
        metrics: {description: "The newest values by name, if they are under 30 s old"}
        states: {description: "GPUs by state, and as held those of jobs that the caller may not see"}
        util_mean: {description: "Over its GPUs now, with a MIG slice as its fraction of a card"}
        gpus: {type: array, items: {$ref: "#/components/schemas/NodeGpu"}}
        split_cards: {description: "The cards whose MIG slices are among gpus, each with name, index, uuid, model, minor, bus, metrics and health"}
        events: {description: "Up to 5 Event of its GPUs within a week, the latest of each sort and the hardware's by preference, for those who see all jobs"}
        findings: {description: Each open Finding about it or its GPUs}
        down: {description: Whether it can start no job}
        troubles: {description: "What is wrong with it, the worst first: each has level (fault, warning or waste) and a few words of text"}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    NodeGpu:
      properties:
        name: {}
        index: {}
        uuid: {}
        model: {}
        minor: {}
        bus: {description: Its PCI address}
        slice: {}
        parent: {description: A MIG slice's card's UUID}
        shared: {description: "Held in shards or MPS shares, or used by MPS clients"}
        slurm_index: {}
        state: {description: Null if the caller may not see its job}
        allocated: {}
        jobs: {description: "Its holders, each with id, run, user, state and share"}
        hidden_jobs: {description: How many more there are that the caller may not see; at most 1 where jobs are private}
        metrics: {}
        health: {description: "What its ECC, remapping and slowdown readings say: status (ok, degraded, failed, or null with no such reading), text and advice"}
        processes: {description: "Each has pid, uid, mem_used, raw_id, sluid, and owner: holder, other_job or no_job"}
    Series:
      properties:
        labels: {description: "Strings: node, gpu (the index, or 0/1 for a slice), uuid, job and run, as far as they apply"}
        times: {description: The starts of the windows that have a value}
        values: {}
    Reclaiming:
      properties:
        mode: {enum: ["off", dry_run, warn, cancel]}
        warn_after: {description: Seconds}
        warn_again_after: {}
        cancel_after: {}
        max_per_hour: {}
        polls_slurm: {description: "If not, nothing is done"}
        operator: {description: Whether the hub has operator rights in Slurm; null if that is not known}
        operator_problem: {description: Null unless a check has found no such rights}
    Reclaim:
      description: A notice of one has the keys of an alert's message, with the rule reclaim, the status warning or cancelled, text in place of alerts, and cancel_time, which is null unless it threatens that.
      properties:
        id: {}
        time: {}
        mode: {}
        action: {enum: [warning, second_warning, cancel]}
        outcome: {enum: [dry_run, posted, delivered, undelivered, spared, cancelling, cancelled, refused, failed, unknown]}
        reason: {}
        job: {description: Of a heterogeneous job its leader}
        run: {}
        name: {}
        user: {}
        account: {}
        partition: {}
        nodes: {}
        state: {enum: [idle, hung]}
        since: {description: It has been in that state without a break}
        evidence: {description: Null until a step has been due}
    ReclaimJob:
      properties:
        stage: {enum: [watched, warned, warned_again, cancelling, cancelled, left]}
        reason: {description: "What keeps it from its next step, or from being cancelled; null if nothing does"}
        next_action: {}
        next_time: {description: The earliest; null if there is to be no step}
        cancel_time: {description: Likewise}
        job: {description: Of a heterogeneous job its leader}
        run: {}
        name: {}
        user: {}
        account: {}
        partition: {}
        nodes: {}
        state: {enum: [idle, hung]}
        since: {description: It has been in that state without a break}
        evidence: {description: Null until a step has been due}
    Event:
      properties:
        time: {description: When it began}
        last_time: {}
        count: {}
        node: {}
        kind: {}
        gpu: {description: The name of the card or slice; null if there is none or it is unknown}
        uuid: {}
        bus: {}
        xid: {}
        pid: {description: "The process that the driver named, which need not be at fault"}
        meaning: {description: Null where the text says it all}
        cause: {description: "The likely one: program, hardware, system or null"}
        advice: {}
        text: {description: The log's first line}
    Delivery:
      properties:
        id: {}
        key: {description: "The message's delivery key, and what comes before the @ in its Message-ID"}
        status: {enum: [waiting, sent, failed]}
        channel: {description: "A URL has only its scheme, host and port"}
        user: {description: "Whose jobs it is about, for mail:owner and a user's own attachment"}
        recipients: {description: "A mail's addresses, joined by commas, once it has been tried"}
        rule: {}
        kind: {description: The message's status}
        summary: {}
        error: {description: "Of the last attempt. A mail that was sent has one if some of its addresses were refused."}
        attempts: {}
        created: {}
        due: {description: "When it is next tried; null if it is over, or waits behind another"}
        finished: {}
    AlertMessage:
      description: What a webhook is sent, by POST. Messages about idle jobs, and digests, have further keys.
      properties:
        delivery: {description: "Unique to this message and channel, and the same in a repeat"}
        rule: {}
        owner: {description: "The user whose rule it is, or null"}
        status: {description: "firing or resolved; test; warning or cancelled, of an idle job; or digest"}
        severity: {enum: [info, warning, critical]}
        when: {description: The rule's expression}
        summary: {description: "One sentence, which may have a job's name"}
        time: {description: When the message was written}
        subjects: {description: "Up to 5000, each with node, gpu, uuid, job, run, name, user, account, value, since, until, last_value, and alert, the id of its alert. What does not apply is null."}
        subject_count: {description: With those that are left out}
        alerts: {description: "AlertMessageItem for each alert; only if the status is firing or resolved"}
        diagnosis: {description: "This and the next four are the first alert's, if there are several"}
        evidence: {}
        advice: {}
        url: {description: A page of the dashboard}
        command: {description: What to run to see more}
        text: {description: "Plain lines for people; only in some messages that have no alerts"}
    AlertMessageItem:
      properties:
        id: {description: The message that resolves it has the same}
        place: {description: "Its GPUs, nodes and jobs, in words"}
        since: {description: When the condition began to hold}
        fired: {}
        resolved: {description: "Null while it fires, though it may no longer concern this channel"}
        reason: {description: Why it is over}
        diagnosis: {}
        evidence: {description: As it was when the alert fired}
        advice: {}
        url: {description: A page of the dashboard}
        command: {}
        subject_count: {}
        gpu_seconds: {description: The time of its GPUs since the condition began to hold}
        gpu_seconds_firing: {description: The part of that after it fired}
    Overview:
      properties:
        user: {description: "The caller; null for a token that is nobody's, which gets all the jobs that it may see"}
        counts: {description: "How many of their jobs and tasks are RUNNING, SUSPENDED and PENDING"}
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "Nine at most: running, pending, then lately ended"}
        jobs_left_out: {description: "How many more rows the queue would fill"}
        free: {description: "As in /api/v1/cluster, without the GPUs' memory; null if it cannot be told"}
        free_notes: {description: That answer's notes}
        free_error: {description: Why not}
        source: {enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Shares:
      properties:
        user: {description: The caller}
        algorithm: {enum: [fair_tree, classic, basic]}
        affects_priority: {description: False under priority/basic or with PriorityWeightFairShare=0}
        accounts: {type: array, items: {$ref: "#/components/schemas/ShareAccount"}, description: Each before those in it}
        shares: {description: "time and age of sshare's reply, and error if the last try failed"}
        ledger: {description: "since, until and notes of the GPU-time; null unless since was given"}
        source: {enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    ShareFigures:
      properties:
        raw_shares: {description: 'A number, or "parent"'}
        raw_usage: {description: "sshare's RawUsage"}
        share: {description: "From 0 to 1, of the account that it competes in; null with Fairshare=parent"}
        usage: {description: Likewise}
        level_fs: {description: 'A number, or "inf". Null except under Fair Tree.'}
        fair_share: {description: "The factor, from 0 to 1. Under Fair Tree only members have one."}
        gpu_seconds: {description: "Held by its jobs and its sub-accounts'. Null unless the caller may see them all."}
        lost_seconds: {}
        unknown_seconds: {description: "Held, but not judged"}
    ShareAccount:
      allOf: [$ref: "#/components/schemas/ShareFigures"]
      properties:
        account: {}
        parent: {description: "Null for the root, and where it is private"}
        ranked_in: {description: "The account that it competes in: its parent, unless that has Fairshare=parent"}
        cluster_share: {description: From 0 to 1}
        cluster_usage: {description: From 0 to 1}
        private: {description: "Whether Slurm shows the caller only their own membership"}
        level: {description: "The account that its members and sub-accounts compete in: itself, unless it has Fairshare=parent"}
        meaning: {description: A sentence on what the figures mean for priority}
        members: {description: "One for each association: ShareFigures with user and partition"}
        sub_accounts: {description: "Those directly in it: ShareFigures with account, parent, ranked_in, cluster_share and cluster_usage"}
    Why:
      description: The keys from reason on are there only for a pending job.
      properties:
        job: {$ref: "#/components/schemas/WhyJob"}
        pending: {}
        other_parts: {description: "Up to 20 WhyJob: the other records of its array or heterogeneous job"}
        other_part_count: {}
        notes: {description: Sentences on what limits the answer}
        source: {enum: [hub, slurm]}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
        reason: {description: "Slurm's code and detail, with meaning and advice, which are null for an unknown code"}
        least_nodes: {description: "Less than the job's node_count if it asks for a range"}
        dependencies: {description: "Up to 20, failed ones first: condition, id, status, and states, which counts that job's tasks by state"}
        dependency_count: {}
        any_dependency: {description: Whether one of them is enough}
        quotas: {description: "A WhyQuota for each limit that fits Slurm's code, and that the job would break"}
        priority: {description: "value; basis (factors, hand, submission, held, or null); and factors, one for each partition: partition, priority, fair_share, age, job_size, partition_factor, qos, association, tres, site and nice"}
        nodes: {description: "Those that could run it: total, which is the sum of busy, idle, reserved and down; and types, each with type and those counts. Null if unknown."}
        shorter: {description: "Limits that would open nodes, longest first: time_limit in seconds; partition, or reservation with until; and the counts of those nodes. Null if unknown."}
        rank: {description: "position, of, partition, and ahead: the first 5 WhyJob before it. Null if it has none."}
        no_rank: {description: A sentence on why it has none}
        estimated_start: {}
        factors_read: {description: "time, age and error of the priority's factors"}
        quotas_read: {description: The same of the limits}
    WhyJob:
      properties:
        id: {}
        run: {}
        raw_id: {}
        name: {}
        user: {}
        account: {}
        partition: {}
        qos: {}
        state: {}
        reason: {}
        task_count: {description: "1, unless it stands for an array's waiting tasks"}
        submit: {}
        start: {}
        end: {}
        time_limit: {}
        nodes: {}
        node_count: {}
        cpu_count: {}
        gpu_count: {}
        gpu_type: {}
        state_now: {description: "Of its GPUs. Only for the job asked about and a quota's jobs, if the caller may see their reports."}
    WhyQuota:
      description: Memory is in MiB and time in minutes, as Slurm counts them.
      properties:
        name: {description: "As sacctmgr has it, such as GrpTRES"}
        tres: {description: "Such as gres/gpu"}
        owner: {enum: [user, account, qos, partition_qos]}
        qos: {}
        partition: {}
        account: {}
        user: {}
        limit: {}
        used: {description: Null for a limit on each job}
        requested: {description: Null for unlimited time}
        too_big: {description: Whether the job is over the limit by itself}
        jobs: {description: "The 20 that use most, of those that the caller may see: WhyJob with amount"}
        job_count: {}
    Replay:
      properties:
        rule: {}
        when: {}
        per: {}
        for: {description: Seconds}
        targets: {description: "Where it was tried: each has a target, and a user if only that user's jobs counted"}
        since: {description: "As asked, but within the 10 s data"}
        until: {}
        complete: {description: "False if it ran out of time, and so ends at an earlier until"}
        alert_count: {}
        alerts: {description: "The first 5,000, as the history has them, but without evidence and advice. Their ids count from 1."}
        message_count: {}
        told: {description: "Each has a channel without its secret, a user for mail:owner, and how many messages"}
        gpu_seconds: {description: "At stake: GPU-time in which the condition of an alert held"}
        gpu_seconds_firing: {description: The part of that after it had fired}
        notes: {description: Sentences on what limits the replay}
    Digests:
      properties:
        since: {description: "Seven days before until, but within the hub's history"}
        until: {}
        due: {description: When the next mail is; null if it is turned off}
        items: {description: "A Digest for each user who held GPUs, the greatest loss first"}
    Digest:
      properties:
        rule: {enum: [digest]}
        status: {enum: [digest]}
        severity: {enum: [info]}
        time: {}
        user: {}
        since: {}
        until: {}
        gpu_seconds: {description: "Held, as in the ledger"}
        lost_seconds: {}
        lost_while_queued_seconds: {}
        unknown_seconds: {}
        lost_cost: {description: Null without prices}
        currency: {}
        mostly: {description: The state in which most was lost}
        subjects: {description: "The 5 jobs that lost most, with job, run, name, user, account and the figures above. An array is one, with no run."}
        change: {description: "The one that would help most, or null: its cause (a state or a finding), lost_seconds, job_count, and the job that evidence and advice are from"}
        summary: {}
        text: {}
        diagnosis: {}
        evidence: {}
        advice: {}
        command: {}
        url: {description: A page of the dashboard}
        withheld: {description: "Only in a preview: why it would not be sent, or null"}
    Ledger:
      properties:
        by: {}
        since: {description: "As asked, but within the hub's history"}
        until: {}
        history_start: {description: Null until the scheduler has listed a node with GPUs}
        currency: {}
        items: {description: "Amounts, each with name and kind: the value of by, or others or unheld, which have no name"}
        total: {description: The Amounts of all the items. Its gpu_seconds are the cluster's capacity.}
        jobs: {description: "The 10 that lost most: Amounts, with id, run, name, user and account. An array is one, with no run."}
        notes: {description: Sentences on what limits the ledger}
        scheduler: {$ref: "#/components/schemas/Scheduler"}
    Amounts:
      properties:
        gpu_seconds: {description: The sum of the states}
        states: {description: Whole GPU-seconds in every state}
        lost_seconds: {}
        lost_while_queued_seconds: {description: The part of that in which other jobs waited for such GPUs}
        energy_kwh: {description: Of the metered time; null with none}
        metered_seconds: {}
        cost: {description: Of gpu_seconds; null if any of them has no price}
        lost_cost: {}
        energy_cost: {}
