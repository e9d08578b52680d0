sources = files(
  'card.c',
  'cluster.c',
  'demand.c',
  'feed.c',
  'main.c',
  'patterns.c',
  'readings.c',
  'scheduler.c',
  'script.c',
  'shapes.c',
  'shares.c',
  'truth.c',
)
