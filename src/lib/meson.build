sources = files(
  'activity.c',
  'cards.c',
  'failure.c',
  'handle.c',
  'reading.c',
  'signals.c',
  'terms.c',
)
