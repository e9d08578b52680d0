foreach name : ['sweat-agent', 'sweat-hub']
  configure_file(
    input: 'systemd' / name + '.service.in',
    output: name + '.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system',
  )
endforeach
install_data('systemd/sweat-hub.sysusers', rename: 'sweat-hub.conf', install_dir: 'lib/sysusers.d')
install_data('systemd/sweat-agent.tmpfiles', rename: 'sweat-agent.conf', install_dir: 'lib/tmpfiles.d')

# It is not put in /etc, where it could replace the site's own.
documents = get_option('datadir') / 'doc/sweat'
custom_target(
  'sweat.conf',
  input: ['example-settings.awk', '../man/sweat.conf.5.scd'],
  output: 'sweat.conf',
  command: [find_program('awk'), '-f', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: documents,
)
install_subdir('../docs', install_dir: documents, strip_directory: true)
