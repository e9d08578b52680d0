sources = files(
  'diagnose.c',
  'tally.c',
)
