#include "cli/job_log_signs.h"

#include "base/alloc.h"

/* Causes come before their consequences. A plain "NCCL WARN" is no sign, since healthy jobs have
 * them, and nor is TensorFlow's "ran out of memory", from which it often recovers. */
const struct log_sign log_signs[] = {
    { "out_of_memory",
      { "CUDA out of memory", "CUDA error: out of memory", "CUDA_ERROR_OUT_OF_MEMORY",
        "cudaErrorMemoryAllocation", "CUBLAS_STATUS_ALLOC_FAILED", "'out of memory'",
        "Out of memory while trying to allocate", "OOM when allocating tensor" },
      "A GPU ran out of memory.",
      "a smaller batch with gradient accumulation, mixed precision or activation checkpointing; "
      "or shard the model over more GPUs" },
    { "out_of_memory",
      { "oom-kill event", "oom_kill event", ": Out Of Memory", "Exceeded job memory limit",
        "DefaultCPUAllocator: can't allocate memory" },
      "The job ran out of the host's memory.",
      "ask for more with --mem or --mem-per-gpu, or use fewer data-loader workers" },
    { "out_of_memory",
      { "is killed by signal: Killed" },
      "A data-loader worker was killed, most often for lack of the host's memory.",
      "ask for more with --mem or --mem-per-gpu, or use fewer data-loader workers" },
    { "timeout",
      { "Watchdog caught collective operation timeout", "watchdog got stuck for",
        "Heartbeat monitor timed out", "failed to pass monitoredBarrier" },
      "A collective operation timed out: some rank never reached it.",
      "look at the rank that reports no time-out, and for an earlier error; ranks must make the "
      "same collective calls, and a long checkpoint or evaluation needs a longer time-out" },
    { "timeout",
      { "Timed out initializing process group", "seconds waiting for clients",
        "seconds waiting for workers", "client socket has timed out", "RendezvousTimeoutError",
        "DEADLINE_EXCEEDED: Barrier timed out" },
      "The ranks timed out while waiting to meet.",
      "check that every rank starts, that the world size is their number, and that all nodes "
      "reach the master's address and port" },
    { "timeout",
      { "DUE TO TIME LIMIT" },
      "Slurm ended the job at its time limit.",
      "ask for more with --time, or save a checkpoint on --signal and resume from it" },
    { "nccl_error",
      { "NET/IB : Got completion", "NET/IB: Got completion" },
      "A transfer over InfiniBand or RoCE failed.",
      "if no rank had died before it, give this line to the administrators: it names the peer" },
    { "nccl_error",
      { "ncclSystemError", "ncclInternalError", "ncclUnhandledCudaError", "ncclRemoteError",
        "ncclInvalidUsage", "ncclInvalidArgument", "NCCL error in:", "NCCL WARN Cuda failure" },
      "NCCL failed.",
      "find the first rank that failed, since the others only follow it; NCCL_DEBUG=INFO gives "
      "the cause" },
};

const size_t log_sign_count = COUNT_OF(log_signs);
