sweat-top(1)

# NAME

sweat-top - watch a cluster's jobs, nodes and queue, live

# SYNOPSIS

*sweat top* [_option_...]

# DESCRIPTION

*sweat top* fills the terminal with one of six tabs. The arrow keys and Enter
reach everything, the last row names the other keys, and *?* explains them.

Above the tabs' contents stand the cluster's totals: jobs that are running and
pending, jobs that ended in the last 24 hours, allocated GPUs and CPUs, and the
GPUs in each state. An array's tasks count one by one. A terminal with fewer than
16 rows gets no totals.

# TABS

*Jobs*
	A row for each job that you may see, with one for all of an array's waiting
	tasks. NOW is the state that most of its GPUs are in, or Slurm's state if it
	holds none. UTIL is their mean utilisation, OVER TIME its course, and LOST the
	GPU-hours that were held and not used, all from the job's start on. A pending
	job has Slurm's reason in place of a course. A narrow terminal gets fewer
	columns. Enter opens *sweat job*, or for a pending job *sweat why*.

*Nodes*
	A map, with a character for each GPU: *#* working, *l* light, *s* starved,
	*.* idle, *H* hung, *>* startup, *z* suspended, *-* free, *X* down, *?*
	unknown, and *o* held by a job that you may not see. *+* stands for those
	past the 15th. *!* marks a node that is down or drained. A node without GPUs
	shows how much of its CPUs is allocated. Down enters the map, and Enter opens
	*sweat node*.

*Cluster*, *Share*, *Why*
	Menus that lead to *sweat cluster*, *sweat share* and *sweat why*; see
	*sweat*(1). Each page is headed by the command that prints it.

*Local*
	This machine's GPUs, read each second, and their processes. For a MIG slice,
	engine activity stands in for utilisation.

If the hub does not answer at the start, *sweat top* says why and shows Local.
Cluster, Share and Why then ask Slurm. It goes on trying the hub.

# THE DATA'S AGE

The first row says how long ago the hub was heard, and from 100 columns on, Slurm
too. When the hub fails or is overdue, or its own data from Slurm is, a bar says
*OLD DATA* and every present state turns to *?* until there is news.

A page has its own age in its heading. With a hub it is loaded again every 10 s
or so; without one, only by *r*, so as to spare Slurm.

# KEYS

*Left*, *Right*, *Tab*, *1* to *6*
	Another tab.

*Up*, *Down*, *PgUp*, *PgDn*, *Home*, *End*
	Move. So do *h*, *j*, *k*, *l*, *g* and *G*. A long list of jobs is fetched as
	you go down it.

*Enter*; *Esc*, *Backspace*
	Open; go back. On a page or in a further menu, Left goes back too.

*/*
	Filter as you type. Each word must be part of a job's id, name, user, account,
	partition, state or reason, or of a node's name, partition, GPU type or states.
	Enter keeps the filter, and Esc clears it.

*s*; *i*
	Choose the jobs' order, which is at first by lost hours; invert it.

*v*; *u*
	Choose running jobs, pending ones, or all of the last 24 hours; only your own.

*z*
	Hide the nodes' names, so that more of them fit.

*w*
	On the page of *sweat why*, add what *scontrol* shows.

*r*; *Ctrl-L*; *?*; *q*
	Ask again now; redraw; help; quit.

# OPTIONS

*-u, --user* _NAMES_
	Start with only these users' jobs.

*-i, --interval* _TIME_
	Between questions to the hub: 1s to 1m, and 5s by default. A hub that is slow
	to answer is asked less often.

*--sysroot* _DIR_
	As for *sweat-agent*(8).

*--hub* _URL_; *--token-file* _FILE_; *--fingerprint* _PIN_; *--config* _FILE_
	As for *sweat*(1).

*-h, --help*; *--version*
	Print that, and exit.

# ENVIRONMENT

As for *sweat*(1). *TERM* names the terminal. With *NO_COLOR* there are no
colours, and outside a UTF-8 locale there is only ASCII.

# EXIT STATUS

0 after *q* or a signal to end, 1 without a terminal that it can draw on, and 2
on wrong usage.

# EXAMPLES

	sweat top --user alice

# SEE ALSO

*sweat*(1), *sweat-stat*(1), *sweat.conf*(5)
