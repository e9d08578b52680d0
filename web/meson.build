# A release tarball has it ready made.
if get_option('dashboard') and import('fs').exists('assets.c')
  dashboard = files('assets.c')
elif get_option('dashboard')
  find_program('npm')
  dashboard = custom_target(
    'dashboard',
    input: ['build.js', 'package-lock.json'],
    output: 'assets.c',
    depfile: 'assets.d',
    command: [find_program('prepare'), find_program('node'), '@INPUT0@', '@OUTPUT@', '@DEPFILE@'],
  )
else
  dashboard = files('no_assets.c')
endif
