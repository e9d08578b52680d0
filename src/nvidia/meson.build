sources = files(
  'dcgm_api.c',
  'dcgm_watch.c',
  'gpm.c',
  'nvml_api.c',
  'symbols.c',
)
