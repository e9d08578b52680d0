sources = files(
  'cluster.c',
  'cluster_notes.c',
  'kinds.c',
  'offer.c',
  'scene.c',
  'share.c',
  'share_meaning.c',
  'share_tree.c',
  'vacancy.c',
)
