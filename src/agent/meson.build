sources = files(
  'indexer.c',
  'main.c',
  'sender.c',
)
