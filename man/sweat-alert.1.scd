sweat-alert(1)

# NAME

sweat-alert - be told when a job or a GPU needs attention

# SYNOPSIS

*sweat alert* _command_ [_option_...] [_NAME_ [_TARGET_]]

# DESCRIPTION

A *rule* says what to look for, for how long, and whom to tell. It does nothing
until it is attached to a *target*. The hub then sends one message when it fires
and one when it resolves. A new hub has eight ready-made rules, none attached.

Admins may do everything. Users may attach the admins' rules, or up to five of
their own, to their own jobs, and are told by mail. To others, a user's rule is
_OWNER_/_NAME_. _alerts.md_ in the documentation has the details.

## Expressions

_METRIC_ *>* _VALUE_
	Also *>=*, *<*, *<=*, *==* and *!=*. *sweat metrics* lists the metrics. The
	value may have its unit, as in 90% or 70G.

*state ==* _STATES_
	Any of idle, hung, starved, light, working, startup and suspended, joined by
	commas. Also *!=*.

*finding ==* _KIND_
	Such as xid, gpu_lost, straggler or idle_cluster.

*xid ==* _LIST_
	Numbers, or the likely causes hardware, system, program and unknown.

*agent == silent*
	A node's agent has sent nothing for 30 s.

*store.fullness >* _PERCENT_
	The disk of the hub's data folder.

## Targets

*cluster*, *partition:*_NAME_, *node:*_NODES_, *account:*_NAME_, *user:*_NAME_ or
*job:*_ID_. _NODES_ may be a host list, and an array's _ID_ covers its tasks.

## Channels

*mail:*_ADDRESS_, *mail:owner* (of the job), *webhook:*_URL_, *slack:*_URL_ or
*alertmanager:*_URL_. Of a URL, only its host is ever shown again.

# COMMANDS

## sweat alert add NAME, sweat alert edit NAME

Add a rule, or change what is given of one. The value *default* resets an option.
A change of *--when* or *--per* resolves the rule's alerts, and it starts afresh.

*--when* _EXPR_
	What to look for. Quote it, or the shell takes *>* for its own.

*--for* _DURATION_
	How long it must be seen to hold before it fires: 0s by default.

*--severity* _LEVEL_
	info, warning (the default) or critical.

*--notify* _CHANNEL_
	Whom to tell. Repeat it for each channel; together they replace the old ones.
	Without any, *notify* under *[alerts]* holds, or for a user *mail:owner*.

*--notify-file* _FILE_
	Channels from a file, one a line, or with *-* from the standard input. This
	keeps a secret URL out of *ps* and the shell's history.

*--per* _UNIT_
	Judge each gpu, node or job. By default a GPU's metric or state is judged per
	gpu, and a node's metric per node.

*--clear* _VALUE_
	The threshold for resolving. By default it is 5% of the rule's threshold
	away from it.

*--clear-for* _DURATION_
	How long the condition must be over before it resolves. By default as long as
	*--for*, but from 20s to 2m.

*--advice* _TEXT_
	Added to the rule's messages.

## sweat alert rm NAME

Removes a rule. Its alerts resolve, and stay in the history.

## sweat alert list

Lists the rules. The status is *unattached*, *ok*, *pending*, *firing* or
*silenced*. For a user it counts only the jobs that they may see, and is *hidden*
if the rule is about nodes or the cluster.

## sweat alert show NAME

Shows a rule, its attachments and whom each tells, its silences, and what is
pending or firing now. *--csv* gives only the last.

*-a, --all*
	List up to 5000 that are pending or firing, not just 40.

## sweat alert attach NAME TARGET

Applies a rule to a target. It warns if nobody would be told, or if the target
names nothing that the hub knows. A job must be in the queue, or have been
submitted just now; its attachment goes an hour after its end.

*--notify* _CHANNEL_; *--notify-file* _FILE_
	Tell these here, in place of the rule's channels. Attach again to change them.

## sweat alert detach NAME TARGET

Undoes *attach*. The alerts there resolve.

*-u, --user* _USER_
	The attachment that this user made. For admins.

## sweat alert silence NAME [TARGET]

Holds back the messages that a rule fires, everywhere or at one target. What still
fires when the silence ends is told then. A user's silence holds back only their
own mail.

*--for* _DURATION_
	How long, up to a year.

*--comment* _TEXT_
	Why. Users can read it too.

*--lift*
	End the silence now.

*-u, --user* _USER_
	With *--lift*, this user's silence. For admins.

## sweat alert test NAME

Sends a test message to each channel that your attachments of the rule use, or
that a new one would, and reports how each first attempt went. *mail:owner* stands
for yourself. It fails unless all were delivered.

*--wait* _DURATION_
	How long to wait for them: 1m by default.

## sweat alert history [NAME]

Lists the alerts that have fired, the newest first.

*--status* _STATUS_; *--severity* _LEVEL_
	Only firing or resolved ones; only those of one severity.

*-u, --user* _USER_; *-j, --job* _ID_; *-w, --node* _NODES_
	Only those about these.

*-S, --since* _TIME_; *-E, --until* _TIME_
	Only those that were firing at some time in between.

*-n, --limit* _N_
	Only the latest _N_: 100 by default, and all with *--json* or *--csv*.

*-v, --verbose*
	Add the evidence, the advice, who was told, and why it ended.

## sweat alert replay NAME

Runs the rule over the stored 10 s data, with the live evaluator: what would
have fired, who would have been told, and how many GPU-hours were at stake.
Nothing is sent, and silences are left out. A user's replay has only their own
jobs. After 10 minutes it stops, and shows how far it got.

*-S, --since* _TIME_, *-E, --until* _TIME_
	The span. By default it is the seven days before its end, which is now.

*--target* _TARGET_
	Try it there. By default it is tried where it is attached, or else on the
	cluster.

*-a, --all*
	Show every alert, and not only the 40 with most at stake.

## sweat alert digest [USER]

Shows the weekly mail on lost GPU-hours as it would be now, without sending it.
A user gets their own. An admin gets a line for each user, or names one.
*[digest]* in *sweat.conf*(5) turns the mail on.

*-E, --until* _TIME_
	The seven days up to then.

## sweat alert deliveries [NAME]

Lists the messages of all rules or of one, the newest first: those that wait, and those that were
sent or failed within 14 days. The last error of each is under the table. A user sees only their own
mail.

*--status* waiting|sent|failed
	Only these.

*-n*, *--limit* _N_
	Only the newest _N_. The default is 50, and all with *--json* or *--csv*.

# OPTIONS

*--json*; *--csv*
	Print that. A command that changes a rule prints the rule with *--json*.

*--hub* _URL_; *--token-file* _FILE_; *--fingerprint* _PIN_; *--config* _FILE_
	As for *sweat*(1).

*-h, --help*; *--version*
	Print that, and exit.

# EXIT STATUS

0 when done, 1 on failure, and 2 on wrong usage.

# EXAMPLES

Be told by mail if a job of yours hangs:

	sweat alert attach hung-job user:$USER

Tell the operators of hot GPUs in one partition:

```
sweat alert add hot --when 'gpu.temperature > 80' --for 5m \\
    --notify-file slack.txt
sweat alert test hot
sweat alert attach hot partition:gpu
```

# SEE ALSO

*sweat*(1), *sweat.conf*(5), *sweat-hub*(8)
