sweat-run(1)

# NAME

sweat-run - run a command, record its GPUs, and report on them

# SYNOPSIS

*sweat run* [_option_...] *--* _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

*sweat run* needs no hub and no root. It prints the recording's path, runs the
command, and then prints the report that *sweat explain* gives on that
recording. All that it prints goes to stderr.

The command keeps its input, output, terminal, environment and exit status.
Every signal reaches it once; one that is sent to *sweat run* alone takes 0.1 s
longer. If nothing can be recorded, or there is no GPU, the command runs all the
same. The last readings delay the exit by a second or two. Ctrl-C then skips the
report.

GPUs are read every second. The file gets a frame every 10 s, with the GPUs, the
host, and the CPU time and memory of the job. Outside Slurm those are of the
command's processes; in a job they need Slurm's cgroups. SIGKILL, which is all that
a cancelled batch script's child may get, costs up to the last 10 s.

# OPTIONS

Options end at the first word that is not one.

*-o, --output* _FILE_
	Record to _FILE_, or under the usual name if it is a folder. See FILES.

*--json*
	Print the report as one line of JSON.

*--dcgm*; *--sysroot* _DIR_
	As in *sweat-stat*(1).

*--follow* _ID_
	Run no command and print no report, but record until stdin ends. This is
	what *sweat run* starts on a job's other nodes.

*--config* _FILE_; *-h, --help*; *--version*
	As in *sweat*(1).

# WHICH GPUS

Those that the command may use: the ones that its device cgroup allows, and of
these the ones that *CUDA_VISIBLE_DEVICES* names, by number or by UUID, cards or
MIG slices. Set the variable in front of *sweat run*.

A command that sets it for itself is noticed when it or a descendant is on a GPU
that was not named. From then on, only the GPUs that it has been seen on are
watched, and the report notes it. A named GPU that was watched until then stays
in the report, mostly as unknown. A command that only narrows the list is not
noticed.

Where the cards differ, CUDA numbers them by speed, unless *CUDA_DEVICE_ORDER*
is *PCI_BUS_ID*. Then only the GPUs that the command is seen on are watched. The
report notes this, and any other programs on a watched GPU.

# IN SLURM

*srun sweat run --* _COMMAND_
	Each node's first task records, and the others send it the readings of any
	GPUs that it cannot see. The step's first task reports on all nodes.

*sweat run --* _COMMAND_, in a batch script or under *salloc*
	All of the job's nodes are recorded, whichever the command uses. For the
	other nodes it starts overlapping steps named *sweat*, which use up step
	numbers: one, unless the nodes have different numbers of GPUs.

*sweat run -- srun* ..., outside a job
	The same, from when *squeue* shows srun's job running, which is 2 to 30 s
	after it starts. The steps end with the job, which may cost its last seconds.

Several nodes need *sweat* and the recordings' folder on a file system that they
share. The report names any node that no file covers.

Slurm drops what a step writes after its time limit, and may kill a batch
script's child without warning. So a report is also printed about 15 s before
the job's end time, or earlier if the recording is long. The end time comes from
*SLURM_JOB_END_TIME* or *squeue*, and is asked for again before printing. A
limit that is lowered later, or that is a step's own, is not noticed.

# FILES

_sweat-HOST-DATE-TIME.swf_
	The usual name outside Slurm, in the current folder.

_sweat-JOB.swf_, _sweat-JOB.STEP.swf_
	In a job, and under *srun*.

With several nodes, each has a file with *-*_NODE_ before the extension. A file
that has anything in it is never written to: *-2*, *-3* and so on are added
until the name is free. If the file cannot be made, the recording goes to
*TMPDIR* or _/tmp_.

# EXIT STATUS

The command's. If a signal kills the command, it kills *sweat run* too. 127 if
the command is not found, and 126 if it cannot be run. Before any command has
started: 2 on wrong usage, and 1 if the settings cannot be read.

# EXAMPLES

On a workstation:

	CUDA_VISIBLE_DEVICES=1 sweat run -- python train.py

In a batch script, and afterwards:

	srun sweat run -o train.swf -- python train.py++
sweat explain train-\*.swf

# SEE ALSO

*sweat*(1), *sweat-stat*(1), *srun*(1)
