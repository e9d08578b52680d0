sources = files(
  'cpu.c',
  'memory.c',
  'nvml.c',
  'nvml_child.c',
  'nvml_read.c',
  'owner.c',
  'sampler.c',
)
