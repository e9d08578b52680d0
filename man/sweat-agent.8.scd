sweat-agent(8)

# NAME

sweat-agent - sample a node and push the readings to the hub

# SYNOPSIS

*sweat-agent* [_option_...]

# DESCRIPTION

*sweat-agent* reads the node's NVIDIA GPUs with their processes and Xids; its
CPUs, memory, disks, networks and shared storage; each job's cgroup; and
slurmd's log. It keeps each frame until *sweat-hub*(8) has committed it, on disk
in its spool if it has to wait. It opens no port without *--metrics*, stays in
the foreground, and logs to stderr.

A source that fails is logged and tried again, and the others go on. NVIDIA's
libraries are called from child processes named *sweat-nvml* and *sweat-dcgm*.
*sweat doctor* tells which sources work.

Without a token it logs in through MUNGE, which works for root, for the hub's
user, and for those that the hub names as *agents*.

# OPTIONS

Each of the first eleven overrides a setting of *sweat.conf*(5).

*--hub* _URL_; *--fingerprint* _PIN_
	The hub, and its key.

*--token-file* _FILE_
	A token of the agent role. It is read again when the hub refuses it.

*--node* _NAME_
	The node's name in Slurm.

*--spool* _DIR_
	Where frames wait.

*--interval* _TIME_
	A frame's length.

*--sysroot* _DIR_
	Read _proc_, _sys_ and _dev/kmsg_ under _DIR_.

*--dcgm*
	Take profiling counters from DCGM for the cards to which NVML gives none.

*--metrics* _HOST_:_PORT_
	Serve the newest frame to Prometheus at */metrics*, to anyone who can reach
	the port. _prometheus.md_ in the documentation has the series.

*--metrics-names* *sweat*|*dcgm*|*both*
	Whose names it has: sweat's, dcgm-exporter's, or both.

*--push* *auto*|*on*|*off*
	Whether to spool and push. With *--metrics*, *auto* does so only if a hub is
	named or the agent has a token.

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# EXIT STATUS

0 after SIGTERM or SIGINT, 1 if it cannot start, and 2 on wrong usage.

# EXAMPLES

	sweat-agent --hub https://monitor:8370 --spool /run/sweat

In place of dcgm-exporter, with no hub:

	sweat-agent --metrics :9400 --metrics-names dcgm

# SEE ALSO

*sweat*(1), *sweat.conf*(5), *sweat-hub*(8)
