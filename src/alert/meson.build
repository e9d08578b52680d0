sources = files(
  'alerts.c',
  'expression.c',
  'message.c',
  'sentry.c',
  'sentry_save.c',
  'target.c',
)
