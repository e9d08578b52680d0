sources = files(
  'catalogue.c',
  'digest.c',
  'events.c',
  'print.c',
  'report.c',
  'table.c',
  'units.c',
  'wording.c',
)
