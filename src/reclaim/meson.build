sources = files(
  'hold.c',
  'notice.c',
  'ruling.c',
  'sighting.c',
)
