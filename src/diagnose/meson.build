sources = files(
  'diagnose.c',
  'finding.c',
  'tally.c',
)
