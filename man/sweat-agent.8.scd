sweat-agent(8)

# NAME

sweat-agent - sample a node and push the readings to the hub

# SYNOPSIS

*sweat-agent* [_option_...]

# DESCRIPTION

*sweat-agent* reads the node's NVIDIA GPUs, their processes, and the host's CPUs
and memory. It keeps each frame in its spool until *sweat-hub*(8) has committed
it. It opens no port, stays in the foreground, and logs to stderr.

A source that fails is logged and tried again, and the others go on. The driver
is called from a child process named *sweat-nvml*.

Without a token it logs in through MUNGE, which works for root, for the hub's
user, and for those that the hub names as *agents*.

# OPTIONS

Each of the first seven overrides a setting of *sweat.conf*(5).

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
	Read _DIR_/proc in place of /proc.

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# EXIT STATUS

0 after SIGTERM or SIGINT, 1 if it cannot start, and 2 on wrong usage.

# EXAMPLES

	sweat-agent --hub https://monitor:8370 --spool /run/sweat

# SEE ALSO

*sweat*(1), *sweat.conf*(5), *sweat-hub*(8)
