sources = files(
  'alerts.c',
  'expression.c',
  'form.c',
  'message.c',
  'ready_made.c',
  'sentry.c',
  'sentry_save.c',
  'target.c',
)
