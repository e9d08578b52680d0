sources = files(
  'catalogue.c',
  'compare.c',
  'digest.c',
  'events.c',
  'findings.c',
  'outliers.c',
  'print.c',
  'print_gpus.c',
  'report.c',
  'table.c',
  'timeline.c',
  'wording.c',
)
