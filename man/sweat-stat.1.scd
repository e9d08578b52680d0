sweat-stat(1)

# NAME

sweat-stat - watch or record one machine, as collectl does

# SYNOPSIS

*sweat stat* [_option_...]++
*sweat stat -p* _FILE_... [_option_...]

# DESCRIPTION

*sweat stat* prints a line for each interval, from the sources that
*sweat-agent*(8) uses. It needs no hub and no root. It runs no *nvidia-smi*, and
a GPU or a mount that hangs holds up nothing else.

A value that is unknown is *-*. It is never 0, and never the last value again.
Counters are shown per second. KB, MB and GB are powers of 1024.

The first line waits up to 5 s for the driver to start. From then on every line
is a whole number of intervals after it. The time shown is the interval's end.

A new Xid is shown as a line that starts with *#*.

# WHAT TO SHOW

*-s, --subsys* _LETTERS_
	Lower case is a summary, and upper case a row for each device. *+* and *-*
	change the default, which is *cdng*; *all* is every summary, and the jobs.

[[ *c*, *C*
:< CPUs
|  *m*
:  memory
|  *d*, *D*
:  local disks and file systems
|  *n*, *N*
:  network interfaces
|  *x*, *X*
:  RDMA ports
|  *f*, *F*
:  NFS mounts
|  *l*, *L*
:  Lustre mounts
|  *g*, *G*
:  GPUs and MIG slices
|  *Z*
:  Slurm's jobs

*--all*
	The same as *-sall*.

*--import* nvidia[,i=_N_][,d][,s]
	Adds *g*, or with *d* adds *G*. With *i=*, GPUs are shown every _N_ seconds,
	as their mean over that time, and are unknown in between.

*--brief*
	One line for each interval. This is the default, unless there is an
	upper-case letter. Given by name, it shows the summaries for those, and no
	jobs. Where that makes the line fit a terminal, the counts of interrupts,
	packets and disk requests are left out, and then *wait*.

*--verbose*
	More columns, in a block for each subsystem. Any upper-case letter implies
	it; given by name, it also adds columns to *G*.

*--detail*
	Takes every letter as upper case.

*-o, --options* _LETTERS_
	*T* adds the time, *d* or *D* the date too, and *m* milliseconds.

*-P, --plot*; *--sep* _CHARACTER_
	collectl's plot format, with a space or this character (or the one of this
	ASCII code) between the columns. An unknown value is *NaN*. A column with
	the meaning and unit of one of collectl's has its name, such as
	*[CPU]Totl%* or *[NET]RxKBTot*. Positions differ, so pick columns by name.

*--csv*
	A column for each metric of *sweat metrics*, in its unit. A device's is
	named _METRIC_:_DEVICE_. Over the GPUs, a metric that adds up, such as
	*gpu.power*, is their sum, and is empty unless each of them has it.

*--json*
	An object on each line; see below. Without *-s* it has every subsystem.

In the plot format and in CSV, the heading comes again if the devices change.

# GPU COLUMNS

In a summary, each is the mean over the GPUs that have it. A MIG slice counts as
its fraction of a card.

[[ *Temp*, *Fan%*, *Watts*, *MHz*
:< the card's; *MHz* is the SM clock
|  *Gpu%*
:  time with a kernel running; for a slice, its engine's activity
|  *Mem%*
:  time with memory being read or written, as in collectl
|  *Full%*, *UsedMB*
:  memory in use
|  *SM%*, *Occ%*, *Tens%*, *DRAM%*
:  SM activity and occupancy, tensor activity, memory bandwidth
|  *PciInMB* and the like
:  PCIe and NVLink traffic

The last two rows need a Hopper or later card, or DCGM; only NVLink does
without. At intervals under 0.15 s they come in every other line. The driver
itself averages *Gpu%*, *Mem%* and *Watts* over as much as a second. Space on
file systems and counts of errors are read at most once a second.

With *--verbose* or *-P*, *-sG* also has these, for each card:

[[ *MemMHz*, *Enc%*, *Dec%*
:< the memory's clock; use of the video encoders and decoders
|  *PwrCap%*, *Therm%*, *HwSlow%*
:  time slowed down by the power limit, by heat, and by the hardware
|  *EccCor*, *EccUnc*
:  memory errors, corrected and not, since the driver was loaded
|  *RowCor*, *RowUnc*
:  rows ever remapped for those two causes
|  *RowPend*, *RowFail*
:  1 if a remap waits for a reset, and if one has failed

# WHEN

*-i, --interval* _SECONDS_
	From 0.1 to 3600. The default is 1.

*-c, --count* _N_; *-R, --runtime* _TIME_
	Stop after so many lines, or after that long (*30s*, *5m*).

# RECORDING

*-f, --filename* _PATH_
	Also record. In a folder, the file is named _HOST_-_DATE_-_TIME_.swf. An
	earlier recording is added to, and any other file is refused. Without *-s*,
	every summary, every GPU and every job is recorded, whatever is shown. A
	recording is binary and not compressed, so *-* and a name that ends in *.gz*
	are refused.

*-q, --quiet*
	Only record.

*-p, --playback* _FILE_
	Print what the live run printed. Any of the options under WHAT TO SHOW
	changes that. The file may be compressed with *gzip*, be *-* for stdin, or
	be a quoted pattern, in which TODAY and YESTERDAY stand for dates. One that
	was cut off plays up to the cut, and damage is passed over, each with a
	message. collectl's own files are not read.

*--from* _TIME_[-_TIME_]; *--thru* _TIME_
	Only the lines between these, both included. *14:30* or *14:30:05* holds for
	every day, and *20260301:14:30* for one. The forms of *sweat*(1) work too.

# SOURCES

*--dcgm*
	Take profiling counters from DCGM for the cards to which NVML gives none.

*--sysroot* _DIR_
	Read _proc_, _sys_ and _dev/kmsg_ under _DIR_.

*--config* _FILE_; *-h, --help*; *--version*
	As in *sweat*(1).

# COMING FROM COLLECTL

- *-f* always makes a recording. For a plot file, redirect *-P*, live or with
  *-p*.
- In *-P*, memory is in MB, and *[CPU]sys* takes in interrupts, so these do not
  have collectl's names. There is no *[CPU]User%*.
- *Z* is Slurm's jobs, not processes. There is no *b*, *i*, *j*, *s*, *t*, *y*,
  *E* or *M*.
- *-i* takes one interval.
- Playback needs no *-s* or *--import*, and does not read collectl's files.
- There is no daemon mode: that is *sweat-agent*(8).

# JSON

*time*, *interval*, *host*
	The interval's end in Unix seconds, its length, and the machine.

*node*
	From metrics' names to values. An unknown one is absent.

*gpus*
	Each has *index*, *uuid*, *name*, *model* and its metrics. A card in MIG
	mode has *split* true, and its slices have their *slice* number and its UUID
	as *parent*. *shared* tells of MPS clients, or of processes of several jobs.

*jobs*
	Each has *raw_id* or *sluid*, and its metrics.

*devices*
	For upper-case letters. Each has *kind*, *name* and its metrics.

*events*
	As from *sweat events --json*.

# EXIT STATUS

0 when done, or after SIGINT, SIGTERM or a SIGHUP that is not ignored. 2 on wrong
usage. 1 on failure, as when a recording cannot be written or holds no sample.
With *--import*, or with only GPUs to show, it is also a failure if there is no
driver, or if that fails from the first line to the last.

# EXAMPLES

Each GPU, twice a second:

	sweat stat -sG -oT -i 0.5

Record a job from its script, and look at a quarter of an hour afterwards:

	sweat stat -q -f train.swf &++
sweat stat -p train.swf -sgf -oT --from 14:30-14:45

# SEE ALSO

*sweat*(1), *sweat-signal*(1), *sweat-agent*(8)
