sweat-sim(1)

# NAME

sweat-sim - feed a hub with a simulated cluster

# SYNOPSIS

*sweat-sim* *--hub* _URL_ *--token-file* _FILE_ *--scheduler-token-file* _FILE_ [_option_...]

# DESCRIPTION

*sweat-sim* plays the agents and the scheduler of a cluster that does not exist.
It sends a history that ends now, as fast as the hub takes it, and can then go
on in real time. The cluster is named *simulated*, and the names of its nodes,
jobs and GPU types start with *sim*.

Give it a hub of its own, with an empty data folder and *poll = off* under
*[slurm]*: simulated data cannot be taken out again. It stops before sending any
reading if the hub polls Slurm, or has heard from a scheduler since the history
starts. The hub and the tokens are never taken from the settings.

# OPTIONS

*--hub* _URL_; *--fingerprint* _PIN_
	The hub, and its key.

*--token-file* _FILE_; *--scheduler-token-file* _FILE_
	Tokens of the agent role and of the scheduler role.

*--seed* _N_
	The same seed and flags give the same cluster, moved in time. The default is 1.

*--nodes* _N_; *--gpus* _N_
	Up to 10000 nodes, with up to 16 GPUs in each. The defaults are 12 and 4.

*--scenario* _NAME_
	*mixed*, the default, has days with every pattern of job and of demand, and
	most findings open at present. *jobs* has short jobs, as many of one pattern
	as of another. *queue* has plain jobs, and a demand that changes every two
	hours or so. *nodes* has plain jobs, and lasting faults on half of its nodes.

*--queued* _N_
	Keep about this many jobs waiting, whatever the scenario: up to 100000.

*--history* _TIME_
	How much of the past to send: 0s to 366d, and 1d by default. The hub must keep
	its 10 s data for longer than that.

*--poll* _TIME_
	The time between the scheduler's snapshots: 10s, the default, to 2m. Give the
	hub the same *interval* under *[slurm]*.

*--live*
	After the history, send a frame for each node every 10 s, until SIGINT or
	SIGTERM. If the hub goes away, wait for it and catch up.

*--truth* _FILE_
	Write what was planted, as JSON. The file is whole once *sweat-sim* has exited.

*--output* _FILE_
	Write the frames and snapshots to _FILE_, in the place of a hub. No token is
	needed then.

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# EXIT STATUS

0 once the history is sent, or with *--live* after SIGINT or SIGTERM; 1 if the
hub refuses it or the history is interrupted; 2 on wrong usage.

# EXAMPLES

```
sweat-hub --data data --slurm off &
sweat token add sim --role scheduler --token-file data/admin.token \\
    >scheduler.token
sweat-sim --hub http://127.0.0.1:8370 --token-file data/agent.token \\
    --scheduler-token-file scheduler.token --live
```

# SEE ALSO

*sweat*(1), *sweat.conf*(5), *sweat-hub*(8)
