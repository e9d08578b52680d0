sweat-hub(8)

# NAME

sweat-hub - store readings, follow Slurm's jobs, and serve the API

# SYNOPSIS

*sweat-hub* [_option_...]++
*sweat-hub* [_option_...] *backup* _DIR_ | *restore* _DIR_ | *check*

# DESCRIPTION

*sweat-hub* takes frames from *sweat-agent*(8), polls Slurm, judges each job's
GPUs, and answers *sweat*(1) over HTTP. It needs no root, stays in the
foreground, and logs to stderr. It serves Prometheus at */metrics*, with a token
of the user or admin role.

# COMMANDS

Run these as the hub's user.

*backup* _DIR_
	Copies the store, as it is at one moment, and the tokens and keys into _DIR_,
	and checks the copy. The hub may be running. _DIR_ must not have a store yet.

*restore* _DIR_
	Copies a backup into the data folder, in the same way. Stop the hub, and move
	the old folder away, first.

*check*
	Reads the whole store, and names the first damage. The hub may be running.

# OPTIONS

Each of the first four overrides a setting of *sweat.conf*(5).

*--data* _DIR_
	The data folder, on a local disk.

*--listen* _HOST_:_PORT_
	Where to serve. Port 0 takes any free one.

*--tls* *auto*|*on*|*off*
	Whether to serve TLS.

*--slurm* *auto*|*on*|*off*
	Whether to poll Slurm.

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# FILES

All are in the data folder, and only the hub's user can read them.

_sweat.db_
	The store.

_admin.token_, _agent.token_
	Written at the first start. If one is deleted, the next start replaces that
	token with a new one.

_signing.key_
	Made with the first signing key. Every key's secret follows from it, so
	deleting it voids them all.

_tls.key_, _tls.crt_
	The hub's own key, made when TLS is first needed.

# EXIT STATUS

0 after SIGTERM or SIGINT or a command that went well,
1 if it cannot start or a command fails, and 2 on wrong usage.

# EXAMPLES

	sweat-hub --data /var/lib/sweat --listen 0.0.0.0:8370

	sudo -u sweat sweat-hub backup /backups/sweat-monday

# SEE ALSO

*sweat*(1), *sweat.conf*(5), *sweat-agent*(8)
