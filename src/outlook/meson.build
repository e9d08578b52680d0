sources = files(
  'kinds.c',
  'scene.c',
  'share.c',
  'share_meaning.c',
  'share_tree.c',
)
