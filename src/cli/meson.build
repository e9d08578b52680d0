sources = files(
  'cli.c',
  'jobs.c',
  'main.c',
  'nodes.c',
  'query.c',
  'status.c',
  'token.c',
)
