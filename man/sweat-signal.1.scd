sweat-signal(1)

# NAME

sweat-signal - read this machine's GPUs and set their controls, by GEOPM's names

# SYNOPSIS

*sweat signal* *list*|*info*|*read*|*write*|*session* [_option_...]

# DESCRIPTION

A request is _NAME DOMAIN INDEX_. The domain *gpu* is numbered as by
*nvidia-smi*. The domain *board*, whose one index is 0, is the whole machine, or
the GPUs of it that the job can see: its value is the signal's aggregation of
theirs, and is unknown if any of theirs is. Ratios run from 0 to 1.

No hub is needed, and no root but to set a power limit.

The driver is called in a child process. If a call takes longer than
*driver_deadline* in *sweat.conf*(5), or three times that at the start, the
command says so and fails.

# COMMANDS

## sweat signal list

Lists the signals and their aliases, whether or not this machine has them.

*--domains*
	List the domains instead, with this machine's count of each.

## sweat signal info [_NAME_]

Describes a signal, or all of them.

## sweat signal read _NAME DOMAIN INDEX_

Prints one value. If there is none, it prints the cause on stderr and fails.

## sweat signal write _NAME DOMAIN INDEX VALUE_

Sets a control; see *CONTROLS*. The value *default* puts it back.

## sweat signal session

Reads a request from each line of stdin, and prints their values as CSV. *\** is
every index, or the signal's own domain, and *#* starts a comment. A column is
named "_NAME_-gpu-_INDEX_", or "_NAME_" for the board. Ask for *TIME board 0* to
get a column of times.

With none of *-p*, *-t* and *--pid* there is one row. SIGINT and SIGTERM end a
session with its report, and with status 0.

An unknown value is *nan*, and its cause goes to stderr once. The session fails
at the start if this machine can give a signal for none of its columns.

*-p, --period* _SECONDS_
	A row this often: 0.001 or more, and 1 by default. Rows are timed from the
	first, and those that come over a second late are left out, with a warning.

*-t, --time* _SECONDS_
	End after this long. Both ends count: *-p 0.1 -t 0.3* gives four rows. This
	and *-p* also take durations such as *5m*.

*--pid* _PID_
	End when this process does.

*-n, --no-header*
	Leave out the line of names.

*-d, --delimiter* _TEXT_
	What parts the cells. By default a comma; *\\t* is a tab.

*-o, --trace-out* _FILE_
	Write the rows to _FILE_.

*-r, --report-out* _FILE_
	At the end, write YAML to _FILE_, or to stdout for *-*: each column's *count*,
	*first*, *last*, *min*, *max*, *mean* and *std*, over the rows in which it has a value.

# OPTIONS

*--json*, *--csv*
	For *list* and *info*: print data, not a table.

*--config* _FILE_
	Read the settings from _FILE_.

*-h, --help*; *--version*
	Print that, and exit.

# ACTIVITY SIGNALS

*DCGM::SM_ACTIVE*, *DCGM::SM_OCCUPANCY* and *DCGM::DRAM_ACTIVE* are profiling
counters. A GPU is profiled only once one of them is asked of it. Profiling
competes with Nsight, and has hung A10 and A40 cards.

They come from DCGM where its library loads and *nv-hostengine* can watch the
GPU. If the engine goes away, values are unknown until it is back. One reading
stands for every row until the next, and is unknown once that is a period late.

Otherwise they come from the driver, on Hopper and later cards. A value is then
the mean since the last, which is at least 0.1 s ago, and the DCGM controls have
no effect.

# CONTROLS

*DCGM::FIELD_UPDATE_RATE* = 0.1
	Seconds between DCGM's readings, from 0.001 to 3600. A first value may take
	this long, and is awaited for 31 s at most.

*DCGM::MAX_STORAGE_TIME* = 1
	Seconds for which DCGM keeps readings, up to 86400.

*DCGM::MAX_SAMPLES* = 100
	How many readings DCGM keeps. 0 is no limit.

These are the terms of a watch, which ends with the command that set it up. So
*write* keeps the value in a file, and your later commands and programs that use
*libsweat*(3) start from it, on every machine that shares the folder. It fails if
it cannot. It changes neither a session that is running nor the watch of
*sweat-agent*(8). Where several watches meet, the engine takes the shortest
period and the longest time.

*GPU_POWER_LIMIT_CONTROL*
	Watts, within the card's own range. It holds for whoever uses the GPU, until
	the driver is unloaded. Only root may write it. The board reads as the sum of
	its GPUs, and a value for it is divided equally among them. If one refuses its
	part, none is changed.

# ENVIRONMENT

*SWEAT_DCGM_ADDRESS*
	Where *nv-hostengine* listens: _HOST_, _HOST_:_PORT_ or a socket's path. By
	default 127.0.0.1.

*XDG_STATE_HOME*
	The DCGM controls are kept in *sweat/* under this, a file for each. By
	default *~/.local/state*. Where you may not enter it, the defaults hold.

# EXIT STATUS

0 when done, 1 on failure, and 2 on wrong usage.

# EXAMPLES

The power of all GPUs together:

	sweat signal read GPU_POWER board 0

Each GPU's activity while a program runs, and statistics afterwards:

```
./train &
printf 'TIME board 0\\nGPU_CORE_ACTIVITY gpu *\\n' |
    sweat signal session --pid $! -p 0.5 -o trace.csv -r -
```

# SEE ALSO

*sweat*(1), *libsweat*(3), *sweat.conf*(5)
