sources = files(
  'catalogue.c',
  'digest.c',
  'events.c',
  'findings.c',
  'print.c',
  'report.c',
  'table.c',
  'wording.c',
)
