sweat-export(1)

# NAME

sweat-export - write samples as tidy CSV

# SYNOPSIS

*sweat export* [_option_...] *--job* _ID_++
*sweat export* [_option_...] [*--since* _TIME_] [*--until* _TIME_]++
*sweat export* [_option_...] _FILE_...

# DESCRIPTION

*sweat export* writes one row for each metric of each GPU or node in each window
of time. A value that is unknown has no row.

The samples come from the hub, under the rules of *sweat query*: a user may
export the jobs that they may see, or the whole cluster with *--by cluster*. They
are fetched a page at a time, so an export may be of any size.

With a _FILE_ they come from recordings of *sweat-run*(1) or *sweat-stat*(1), and
no hub is needed. *-* is stdin. A lone _FILE_ that does not exist and looks like a
job's id is taken for one.

# OPTIONS

_ID_ and _TIME_ are as in *sweat*(1).

*-j, --job* _ID_
	Only what the job held, while it held it. An array's id stands for all of its
	tasks. A job that was requeued gives its newest run, and the others are named
	on stderr. A node's metrics are the whole node's. The metrics named *job.*
	need this option, or a recording.

*-S, --since* _TIME_; *-E, --until* _TIME_
	Only the windows that overlap this time. By default the whole job or
	recording, or else the last hour.

*-m, --metric* _METRICS_
	Only these, joined by commas. Each is a name that *sweat metrics* lists, or a
	shell pattern such as *'gpu.mem\_\*'*. By default all.

*-w, --node* _NODES_
	Only the nodes of this host list.

*--gpu* _GPUS_
	Only the GPUs with these indices, names or UUIDs. Metrics that are not a GPU's
	are then left out, unless *--metric* asks for them.

*--period* _SECONDS_
	10, 60, 300, 3600 or 86400. By default the finest that the hub still has for
	the whole time; if that is not 10, stderr says so. With a period that has
	expired in part, the export starts later, with a warning.

	By default a recording gives each sample as it was recorded. With a period,
	name each node's files in the order of their time, or a window that two of
	them share gets two rows.

*--by* _KIND_
	Combine the GPUs of each *node* or *job*, or of the *cluster*, as *sweat query*
	does. A sum has no row while one of its GPUs is lost. Not for recordings.

*-o, --output* _FILE_
	Write _FILE_ and not stdout. See FAILURES.

*--csv*
	Changes nothing.

*--hub* _URL_; *--token-file* _FILE_; *--fingerprint* _PIN_; *--config* _FILE_; *-h, --help*; *--version*
	As in *sweat*(1).

# COLUMNS

The CSV is in UTF-8 and has a heading. A later release may add columns at the
end. The rows of one series rise in time, but series take turns.

*time*
	The start of the window, in Unix seconds. A recording's may have a fraction.

*node*
	Empty with *--by job* or *--by cluster*.

*gpu*, *uuid*
	The index that *nvidia-smi* shows, or *0/1* for a MIG slice, and the UUID.
	Empty for a metric of a node or job, and with *--by*.

*job*, *run*
	The job's id as *squeue* shows it, and its run. From the hub they are empty
	without *--job*. A recording of *sweat run* in Slurm has the job on every row,
	and one of *sweat stat* on the *job.* metrics. Recordings have no run.

*metric*, *value*, *unit*
	The value is the mean over the time that is covered.

*min*, *max*
	The lowest and highest reading in the window. GPUs are read every second, so
	these show swings that the mean hides.

*period*
	The window's length in seconds.

*covered*
	The seconds of the window that have readings; with *--job*, only those in which
	the job held the GPU. With *--by* they are added up over the members. Weigh
	by this to take a mean of rows.

A recording's figures for single disks, interfaces and CPUs are not exported:
*sweat stat -p* _FILE_ *--csv* has them.

# FAILURES

With *--output*, rows go to _FILE_*.partial-*_XXXXXX_, which becomes _FILE_ once it
is whole and on disk. After a failure or a signal it is removed, and an earlier
_FILE_ is as it was. Only SIGKILL or a crash leaves it behind.

On stdout, or another pipe or device, an export that fails midway ends in a line
that opens a quotation and never closes it, so pandas refuses to read it. After a
signal only a file gets that line, and a full disk has no room for it: check the
exit status.

A recording that is damaged or cut off is read as far as it is sound, with a
warning.

# EXIT STATUS

0 if the export is whole, even with no rows; 1 if it failed; 2 on wrong usage.

# EXAMPLES

A job's utilisation, with a column for each GPU:

```
sweat export --job 4821 -o 4821.csv

import pandas as pd
rows = pd.read_csv("4821.csv", dtype={"gpu": str, "uuid": str, "job": str})
rows["time"] = pd.to_datetime(rows["time"], unit="s", utc=True)
util = rows[rows["metric"] == "gpu.util"].pivot(
    index="time", columns=["node", "gpu"], values="value")
```

The cluster's power for a month, hour by hour:

```
sweat export --since 30d --period 3600 --by cluster --metric gpu.power
```

A recording, compressed:

```
sweat export train-*.swf | gzip >train.csv.gz
```

# SEE ALSO

*sweat*(1), *sweat-run*(1), *sweat-stat*(1)
