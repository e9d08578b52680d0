sources = files(
  'exporter.c',
  'indexer.c',
  'main.c',
  'page.c',
  'page_dcgm.c',
  'port.c',
  'scrape.c',
  'sender.c',
)
