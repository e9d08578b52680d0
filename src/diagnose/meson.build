sources = files(
  'checkpoint.c',
  'diagnose.c',
  'finding.c',
  'level.c',
  'peers.c',
  'sleuth.c',
  'slice.c',
  'spin.c',
  'swing.c',
  'tally.c',
  'track.c',
  'watch.c',
)
