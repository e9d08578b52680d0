scdoc = find_program('scdoc', required: false)
pages = [
  'sweat.1',
  'sweat-alert.1',
  'sweat-export.1',
  'sweat-run.1',
  'sweat-stat.1',
  'sweat-signal.1',
  'sweat-top.1',
  'sweat-sim.1',
  'libsweat.3',
  'sweat.conf.5',
  'sweat-agent.8',
  'sweat-hub.8',
]
foreach page : scdoc.found() ? pages : []
  custom_target(
    page,
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
