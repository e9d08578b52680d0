sources = files(
  'client.c',
  'credential.c',
  'http.c',
  'push.c',
  'spool.c',
)
