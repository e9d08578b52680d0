sources = files(
  'scene.c',
)
