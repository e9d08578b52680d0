sources = files(
  'ask.c',
  'brief.c',
  'conf.c',
  'decode_cluster.c',
  'decode_jobs.c',
  'decode_partitions.c',
  'devices.c',
  'gres.c',
  'reply.c',
  'shares.c',
  'traits.c',
)
