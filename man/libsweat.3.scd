libsweat(3)

# NAME

libsweat - read NVIDIA GPUs and set their controls, by GEOPM's names

# SYNOPSIS

```
#include <sweat.h>

const struct sweat_signal_info *sweat_signal_at(int position);
const struct sweat_signal_info *sweat_signal_named(const char *name);

struct sweat *sweat_open(void);
void sweat_close(struct sweat *sweat);
const char *sweat_error_message(const struct sweat *sweat);
int sweat_domain_count(struct sweat *sweat, enum sweat_domain domain);

int sweat_push_signal(struct sweat *sweat, const char *name,
        enum sweat_domain domain, int index);
int sweat_read_batch(struct sweat *sweat);
int sweat_sample(struct sweat *sweat, int slot, double *value);
int sweat_read_signal(struct sweat *sweat, const char *name,
        enum sweat_domain domain, int index, double *value);

int sweat_write_control(struct sweat *sweat, const char *name,
        enum sweat_domain domain, int index, double value);
int sweat_reset_control(struct sweat *sweat, const char *name,
        enum sweat_domain domain, int index);
int sweat_keep_control(struct sweat *sweat, const char *name);
```

Compile and link with *pkg-config --cflags --libs sweat*.

# DESCRIPTION

The signals, domains, controls and environment are those of *sweat-signal*(1).
A domain is *SWEAT_DOMAIN_BOARD* or *SWEAT_DOMAIN_GPU*.

*sweat_signal_at*, *sweat_signal_named*
	Give a signal's *name*, *alias*, *domain*, *aggregation*, *unit*, *format*,
	*is_control* and *description*; or NULL past the last, or for an unknown name.

*sweat_open*, *sweat_close*
	Make a handle, which is NULL if memory runs out, and end it with its DCGM
	watch. NVML and DCGM are loaded when a request first needs them.

*sweat_domain_count*
	Returns how many indices the domain has.

*sweat_push_signal*
	Adds a signal to the batch, at any time, and returns its slot. Slots count up
	from 0, and a request that is pushed again gets the one that it had.

*sweat_read_batch*
	Reads every pushed signal. One that cannot be read fails only its own sample.

*sweat_sample*
	Gives a slot's value as of the last batch.

*sweat_read_signal*
	Reads one signal now, and leaves the batch's values alone.

*sweat_write_control*, *sweat_reset_control*
	Set a control to a value, or to its default. A DCGM control holds for this
	handle, from its next reading. A power limit outlasts the program, and one for
	the board is divided equally among its GPUs.

*sweat_keep_control*
	Has this user's later handles, and *sweat signal*, start from a DCGM control's
	present value. It does nothing for the power limit.

# RETURN VALUE

An *int* is 0 or more on success. On failure it is negative, _value_ is NAN, and
*sweat_error_message* gives the cause until the next call with that handle. After
a call that succeeded, it is empty.

*SWEAT_ERROR_INVALID*
	A wrong name, domain, index or value, or a slot that has not been read.

*SWEAT_ERROR_UNAVAILABLE*
	This machine lacks the GPU, the driver or the feature.

*SWEAT_ERROR_FAILED*
	It did not work this time: the GPU is lost, the engine has gone, or the value
	is blank, stale or out of range.

*SWEAT_ERROR_PERMISSION*, *SWEAT_ERROR_MEMORY*
	The system refused, or memory ran out.

Later releases may add others.

# NOTES

The library needs only libc. It never forks, prints, aborts or exits, and has no
thread or signal handler of its own. A handle serves one thread at a time, and
does not serve the child of a *fork*(2).

*A call into a sick GPU's driver can block for good*, and so can any function that
takes a handle. A program that must outlive that calls them from a process that it
can abandon.

*sweat_read_signal* waits for an activity signal that has no value yet: for one
*DCGM::FIELD_UPDATE_RATE*, of 30 s at most, and a second more. So does the first
batch after such a signal is pushed or a DCGM control is written. While the engine
is away, a batch may spend 2 s on trying to reach it.

# EXAMPLES

```
struct sweat *sweat = sweat_open();
int slot = sweat ? sweat_push_signal(sweat, "GPU_POWER", SWEAT_DOMAIN_GPU, 0) : -1;
double watts;

if (slot < 0 || sweat_read_batch(sweat) < 0 || sweat_sample(sweat, slot, &watts) < 0)
    fprintf(stderr, "%s\\n", sweat_error_message(sweat));
else
    printf("%g W\\n", watts);
sweat_close(sweat);
```

*examples/sample.c* in the source is a whole program.

# SEE ALSO

*sweat-signal*(1)
