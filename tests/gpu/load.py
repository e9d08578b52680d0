"""Keeps every GPU steadily busy until it is ended, with arithmetic, memory traffic and copies from
the host. It needs only the driver, which compiles the kernel itself. Prints a line once it runs."""
import ctypes
import signal
import sys
import threading

BLOCKS, THREADS, STEPS = 2048, 256, 256
DEVICE_BYTES = BLOCKS * THREADS * STEPS * 4
COPY_BYTES = 16 << 20

# Each thread walks down its column of an array, and does FP32 and FP64 work on each element.
KERNEL = f"""
.version 7.0
.target sm_75
.address_size 64
.visible .entry churn(.param .u64 data)
{{
    .reg .pred more;
    .reg .u32 block, thread, step, round;
    .reg .u64 at, offset;
    .reg .f32 value;
    .reg .f64 wide;
    ld.param.u64 at, [data];
    cvta.to.global.u64 at, at;
    mov.u32 block, %ctaid.x;
    mov.u32 thread, %tid.x;
    mad.lo.u32 thread, block, {THREADS}, thread;
    mul.wide.u32 offset, thread, 4;
    add.u64 at, at, offset;
    mov.u32 step, 0;
element:
    ld.global.f32 value, [at];
    mov.u32 round, 0;
work:
    fma.rn.f32 value, value, 0f3F000000, 0f3F800000;
    add.u32 round, round, 1;
    setp.lt.u32 more, round, 64;
    @more bra work;
    cvt.f64.f32 wide, value;
    fma.rn.f64 wide, wide, wide, wide;
    cvt.rn.f32.f64 value, wide;
    st.global.f32 [at], value;
    add.u64 at, at, {BLOCKS * THREADS * 4};
    add.u32 step, step, 1;
    setp.lt.u32 more, step, {STEPS};
    @more bra element;
    ret;
}}
"""


def call(cuda, name, *arguments):
    status = getattr(cuda, name)(*arguments)
    if status:
        raise RuntimeError(f"{name} failed with CUDA error {status}")


def prepare(cuda, ordinal):
    """Returns a function that runs the load on that GPU for good."""
    device, data = ctypes.c_int(), ctypes.c_uint64()
    context, module, kernel, pinned = (ctypes.c_void_p() for _ in range(4))
    major = ctypes.c_int()
    call(cuda, "cuDeviceGet", ctypes.byref(device), ordinal)
    call(cuda, "cuDeviceGetAttribute", ctypes.byref(major), 75, device)
    call(cuda, "cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call(cuda, "cuCtxSetCurrent", context)
    # New drivers have dropped the old targets, and old cards cannot run the new.
    source = KERNEL if major.value >= 8 else KERNEL.replace("sm_75", "sm_50")
    call(cuda, "cuModuleLoadData", ctypes.byref(module), source.encode())
    call(cuda, "cuModuleGetFunction", ctypes.byref(kernel), module, b"churn")
    call(cuda, "cuMemAlloc_v2", ctypes.byref(data), ctypes.c_size_t(DEVICE_BYTES))
    call(cuda, "cuMemAllocHost_v2", ctypes.byref(pinned), ctypes.c_size_t(COPY_BYTES))

    def run():
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(data))
        call(cuda, "cuCtxSetCurrent", context)
        while True:
            for _ in range(8):
                call(cuda, "cuLaunchKernel", kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, None,
                     parameters, None)
            call(cuda, "cuMemcpyHtoD_v2", data, pinned, ctypes.c_size_t(COPY_BYTES))
    return run


def main():
    count = ctypes.c_int()
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
        call(cuda, "cuInit", 0)
        call(cuda, "cuDeviceGetCount", ctypes.byref(count))
        loads = [prepare(cuda, ordinal) for ordinal in range(count.value)]
    except (OSError, RuntimeError) as error:
        sys.exit(f"cannot load the GPUs: {error}")
    for load in loads:
        threading.Thread(target=load, daemon=True).start()
    print("running", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
