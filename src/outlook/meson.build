sources = files(
  'kinds.c',
  'scene.c',
)
