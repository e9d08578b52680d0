sweat(1)

# NAME

sweat - show whether a Slurm cluster's GPUs are working

# SYNOPSIS

*sweat* [_command_] [_option_...]

# DESCRIPTION

*sweat* asks *sweat-hub*(8) about jobs, nodes and metrics. It proves who you are
through MUNGE, unless it is given a token. A user sees their own jobs and those
of the accounts that they coordinate.

Results go to stdout and messages to stderr. Times are in the local zone, which
is named; in JSON and CSV they are Unix seconds.

A _TIME_ is *now*, a duration before now (*90m*, *2d*, *1h30m*), Unix seconds,
*today*, a time today (*14:30*), or a date: *2026-03-01*, *2026-03-01T14:30*, or with *Z* for UTC.

An _ID_ is *123*, an array's task *123_4*, a heterogeneous job's component
*123+0*, or a run such as *lab:123:1767225600*.

# COMMANDS

## sweat, sweat overview

Shows on one screen your jobs with their verdicts, and how many GPUs of each
type are free. Running jobs come first: those that are idle, hung or down now,
then those that have lost the most, then the largest. Pending ones follow, and the last three that
ended within a day, as far as there is room. An admin's token that is nobody's
gets everybody's jobs.

With no hub it asks Slurm, which has no verdicts and soon forgets a job that has
ended. With neither it names the commands that work anyway, and fails.

*--direct*
	Ask Slurm, even if there is a hub.

## sweat jobs

Lists the jobs that are in the queue or ended within a day. VERDICT is the state
in which a job's GPUs spent the most time, NOW the one that most are in, and
LOST the GPU-hours that it held and did not use. A narrow terminal gets fewer
columns. A filter takes values joined by commas.

*-u, --user* _NAMES_; *-A, --account* _NAMES_; *-p, --partition* _NAMES_
	Only jobs with one of these.

*-t, --state* _STATES_
	Only jobs in these Slurm states, such as *running*, *pd* or *failed*.

*--verdict* _STATES_
	Only jobs with these verdicts: *working*, *light*, *starved*, *hung*, *idle*,
	*startup*, *suspended*, *down* or *unknown*.

*-w, --node* _NODES_
	Only jobs on a node of this host list.

*-S, --since* _TIME_; *-E, --until* _TIME_
	Leave out jobs that ended before, or started after.

*--sort* _KEY_; *--reverse*
	By *id* (the default), *submit*, *start*, *end*, *elapsed*, *gpus*, *util*,
	*name*, *user*, *account*, *partition*, *state* or *verdict*, rising; by
	*lost*, falling; or by *now*, the worst state first.

*-r, --expand*
	A row for each task of an array, and not one for all.

*-n, --limit* _N_
	At most _N_ rows.

## sweat job _ID_

Reports on a job, running or finished: its verdict, the evidence, what to change,
its findings, and its states and each GPU's utilisation over time. For a whole
array or heterogeneous job it lists the parts, and names an array's outliers.
*--csv* gives a row for each GPU.

*--all*
	With over 32 GPUs or tasks, only those that stand out have rows. This lists
	each.

*--compare* _OTHER_
	Sets the job beside another. The JSON has both reports as *runs*, and the
	other's *elapsed_ratio* and *gpu_seconds_ratio* once both have completed.

*--log*; *--log-file* _FILE_
	Also searches the job's output, with your own rights, for the network that
	NCCL chose, for time-outs, and for errors of memory. The second names the file.

## sweat explain _FILE_...

Gives the same report on recordings, and on logs of *nvidia-smi*, *dcgmi dmon* or
your own script. It needs no hub. A file may be compressed with gzip, and *-* is
stdin. Several files are joined by their times, as the nodes of one job. What is
assumed or skipped is said on stderr. A file with no utilisation in it gives
status 1. The JSON also has *files*, *warnings* and *has_clock*; where that is
false, times count from the log's start.

*--columns* _NAMES_
	The columns of a log with no header, such as
	*timestamp,utilization.gpu,power.draw*.

*-i, --interval* _TIME_
	Between the samples of a log with no times: *0.5*, *100ms* or *1m*. By default
	1 s.

*--all*
	As for *sweat job*.

## sweat run -- _COMMAND_

Runs a command, records its GPUs and reports on them. See *sweat-run*(1).

## sweat nodes

Lists the nodes, with their GPUs' states and their agents' health.

*-p, --partition* _NAMES_
	Only nodes in these partitions.

## sweat node _NAME_

Shows a node's GPUs, with Slurm's index for each, who holds it, its newest
readings, processes that do not belong on it, the GPUs' latest events, and its
findings.
Under the table it names each card that has uncorrected ECC errors, a failed or
pending row remap, or a slowdown for heat or for its power supply.

## sweat findings

Lists what is wrong now with the cluster, its nodes and the running jobs, each
with evidence and advice. Those that have cost the most GPU-time come first. A
user gets those of the cluster, lost GPUs, and those of their own jobs.

*-k, --kind* _KINDS_
	Only these, such as *backlog*, *stranded_gpus*, *repeat_offender* or *xid*.

## sweat cluster

Shows what is free: types of node against the job's time limit, in bands that
the partitions' own limits make. Idle (*available* in JSON and CSV) is what a job
of that length could have now, not a held GPU's state. The rest is running,
reserved, stranded (its node has no cores or memory left) or down. CSV has a row
for each type and band, in seconds and bytes. _scheduler.md_ in the documentation
has the rules of this command and the next two.

*--part* _PART_
	*gpu*, *largemem* (no GPUs, and over 12 GiB for each core), *cpu* (the rest)
	or *all*. By default *gpu*, or *all* where there are no GPUs.

*--jobs* _KIND_
	*all* (the default); *whole*, for which a node with any job is running in
	full; or *shared*, which leaves out partitions that hand out only whole nodes.

*--unit* _UNIT_
	*nodes*, *cores*, *gpus* or *memory*. By default *gpus* for the part *gpu*,
	and otherwise *nodes*.

*-p, --partition* _NAMES_
	Only these partitions, joined by commas. Without it, those are left out that
	are hidden, are for other groups, other accounts or root, or need a
	reservation.

*--direct*
	Ask Slurm, even if there is a hub.

## sweat share [ACCOUNT]

An account's share and use of the cluster, its LevelFS, and what they mean for
priority; then each member's and sub-account's share and use of the account, and
each member's fair-share factor. With no _ACCOUNT_, it shows those that you are
in. The figures are *sshare*(1)'s, and you see no more of them than it would
show you. A hub adds the GPU-hours held and lost by the jobs that you may see.
With no hub, Slurm is asked. JSON and CSV have fractions from 0 to 1, and
seconds.

*-a, --all*
	Every account that you may see, as a tree. JSON and CSV have the members too.

*-S, --since* _TIME_
	Count GPU-hours from _TIME_. By default the last 30 days. If that takes over a
	second, the shares are printed first. JSON and CSV wait.

*--no-hours*
	Leave out the GPU-hours.

*--direct*
	Ask Slurm, even if there is a hub.

## sweat why _JOB_

Tells why a job is pending: Slurm's reason, what it means and what to do; the
jobs that it depends on; the limit that it would break, and the jobs that use
that up; its rank among the jobs that wait for the same nodes; its priority and
the factors in it; Slurm's estimated start; whether a shorter time limit would
open more nodes; and the nodes that could run it, by type. _JOB_ is an _ID_. For
a whole array or heterogeneous job it explains one waiting part, and lists the
others. With no hub, or for a job that the hub has not seen yet, it asks Slurm.

*--raw*
	Adds the output of *scontrol show job*, which is run on this machine.

*--direct*
	Asks Slurm, even if there is a hub.

## sweat ledger

Accounts for all of the cluster's GPU-hours by state, with energy, cost and the
jobs that lost most. WHILE QUEUED is the part of LOST in which other jobs were
waiting for such GPUs. Empty columns are left out, and a narrow terminal gets
fewer. JSON and CSV are in seconds. Prices are set under [ledger] in
*sweat.conf*(5). A user gets the totals, and rows of their own jobs.

*--by* _KIND_
	A row for each *user* (the default), *account*, *partition*, *node* or
	*gpu-type*.

*-S, --since* _TIME_; *-E, --until* _TIME_
	By default the last week.

## sweat reclaim

Shows whether idle jobs are warned and cancelled, whether the hub has the
operator rights in Slurm that this needs, the jobs on their way, and the audit
record, newest first. Users see their own. *--csv* gives the record. See
RECLAIM in *sweat.conf*(5).

*-S*, *--since* _TIME_
	The record from _TIME_. The default is 7d.

*-n*, *--limit* _N_
	Only its newest _N_ entries.

*--pending*
	Only the jobs on their way, also with *--json* and *--csv*.

*-v*, *--verbose*
	Adds each entry's evidence.

## sweat events

Lists Xids and other lines of NVIDIA's drivers, GPUs that Slurm expects and the
driver lacks, and slurmd's warnings and errors. A storm is one event with a
count. CAUSE is the likely one: the program, the hardware or the system. A user
must give *--job*, and only admins see slurmd's. A narrow terminal gets no KIND,
and WHAT is cut to fit.

*-w, --node* _NODES_; *-j, --job* _ID_
	Only on these nodes; only on this job's GPUs, while it held them.

*-k, --kind* _KINDS_
	Only these: *xid*, *driver*, *gpu_missing* or *slurmd*.

*--cause* _CAUSES_
	Only these: *program*, *hardware*, *system* or *unknown*.

*-S, --since* _TIME_; *-E, --until* _TIME_
	By default the last day, or the whole job.

*-n, --limit* _N_
	Only the last _N_.

*-v, --verbose*
	Add the log's own line, and what to do.

## sweat query _METRIC_

Prints a metric over time, with a series for each GPU or node. A user must give
*--job*, or *--by cluster*. The JSON is a list of objects with *labels*, *times*
and *values*; windows with no value are left out. So is a sum, such as of power,
while one of its GPUs is lost.

*-w, --node* _NODES_; *--gpu* _GPUS_
	Only these nodes; only the GPUs with these indices, names or UUIDs.

*-j, --job* _ID_
	Only what the job held, while it held it. The metrics named *job.* need it.

*-S, --since* _TIME_; *-E, --until* _TIME_
	By default the last hour, or the whole job.

*--period* _SECONDS_
	10, 60, 300, 3600 or 86400. By default the finest that is still kept and
	gives at most 1,000 points.

*--stat* _STAT_
	*mean*, *min*, *max*, or *covered*: the seconds that have readings.

*--by* _KIND_
	A series for each *gpu*, *node* or *job*, or one for the *cluster*.

## sweat export [_FILE_...]

Writes the samples of a job, a time range or a recording as tidy CSV. See
*sweat-export*(1).

## sweat metrics

Lists the metrics. It needs no hub.

*--prometheus*
	Their names and types in Prometheus.

*--traintask*
	List how those of Tencent's QCE/TI_TRAINTASK follow from them.

## sweat status

Shows the hub, who it takes you for, the age of Slurm's data, and totals. It
says so if the cluster is one that *sweat-sim*(1) simulates.

## sweat top

Shows jobs, nodes and the scheduler's side, live, on the whole screen. See
*sweat-top*(1).

## sweat web [_ID_|_VIEW_]

Prints a link that logs a browser in to the dashboard as you. It works once,
within 5 minutes, so give it to nobody: send a colleague the address of a page
instead.

The link opens at that job or view: *overview*, *monitoring*, *jobs*, *nodes*,
*nodes/*_NAME_, *capacity*, *shares*, *ledger*, *alerts*, or the address of any
page. With neither, it opens at the page that last asked you to log in, or else
at the overview.

Unless *url* under [web] names a proxy, a message gives the *ssh* tunnel for a
browser on a laptop, and the fingerprint of a certificate that the hub made
itself.

## sweat alert

Manages the rules by which the hub tells of trouble. See *sweat-alert*(1).

## sweat doctor

Samples this machine for two seconds with the caller's rights, and says which
sources work, why the others do not, and what to try. It shows which GPU each of
Slurm's indices means, and which cards have memory errors or are slowed down. Of
the hub it checks the login, the clocks, its data from Slurm, and what the agents
report of their own sources.

Each check is *ok*, *absent*, *degraded* or *failed*. The exit status is 1 if
any has failed. What needs root is only *degraded* for another user. The JSON has
*checks*, each with *scope*, *name*, *status*, *message* and *advice*, and *gpus*.

*--node* _NAME_; *--dcgm*; *--sysroot* _DIR_
	As for *sweat-agent*(8).

## sweat stat, sweat signal

These read this machine, and need no hub. See *sweat-stat*(1) and
*sweat-signal*(1).

## sweat token add _NAME_

Makes a token and prints it, once. This and the next two are for admins.

*--role* _ROLE_
	*user* (the default), *admin*, *agent* or *scheduler*.

*--user* _USER_
	Whose jobs a user's token shows. By default _NAME_'s.

*--signing*
	Make a key for Tencent Cloud Monitor's API instead. It is printed as the
	variables *TENCENTCLOUD_SECRET_ID* and *TENCENTCLOUD_SECRET_KEY*, or with
	*--json* as *secret_id* and *secret_key*.

## sweat token list

Lists the tokens and signing keys, without their secrets.

## sweat token rm _NAME_

Removes a token or a signing key.

## sweat completion bash|zsh

Prints the script with which that shell completes commands, flags and their
values, for the daemons too. An installed sweat has both scripts where the
shells look for them; otherwise, put *eval "$(sweat completion bash)"* in your
shell's start-up file. Jobs, nodes, partitions and accounts are offered if the
hub or Slurm tells them within a second.

# OPTIONS

*--json*, *--csv*
	Print data, not a table. *overview*, *why*, *status* and *web* have no CSV.

*--hub* _URL_; *--token-file* _FILE_; *--fingerprint* _PIN_
	Override those settings under [client]; see *sweat.conf*(5).

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# ENVIRONMENT

*SWEAT_HUB*, *SWEAT_TOKEN*, *SWEAT_CONFIG*
	The hub's URL, a token, and the settings file.

*NO_COLOR*
	If set, there are no colours.

# EXIT STATUS

0 when done, 1 on failure, and 2 on wrong usage.

# EXAMPLES

The running jobs that have lost the most:

	sweat jobs --state running --sort lost --limit 10

A job's power, minute by minute, over all of its GPUs:

	sweat query gpu.power --job 4821 --by job --period 60 --csv

# SEE ALSO

*sweat-alert*(1), *sweat-export*(1), *sweat-run*(1), *sweat-top*(1),
*sweat-stat*(1), *sweat-signal*(1), *sweat-sim*(1), *libsweat*(3),
*sweat.conf*(5), *sweat-agent*(8), *sweat-hub*(8)
