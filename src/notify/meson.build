sources = files(
  'address.c',
  'alertmanager.c',
  'mail.c',
  'mail_text.c',
  'notify.c',
  'passages.c',
  'slack.c',
  'transfer.c',
  'web.c',
)
