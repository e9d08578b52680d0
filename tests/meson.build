subdir('fuzz')

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Stand-ins for NVIDIA's libraries. Tests link them in as libnvidia-ml.so.1 and libdcgm.so.4.
basic_nvml = files('fakes/keys.c', 'fakes/nvml.c', 'fakes/replay.c')
shared_module('nvml', basic_nvml, 'fakes/nvml_health.c', 'fakes/nvml_profile.c', name_prefix: '')
shared_module('nvml-old', basic_nvml, c_args: '-DWITHOUT_UTILIZATION', name_prefix: '')
shared_module('dcgm', 'fakes/dcgm.c', 'fakes/keys.c', name_prefix: '')
shared_module('dead-mount', 'fakes/dead_mount.c', name_prefix: '', override_options: 'b_sanitize=none')
shared_module('slow-directory', 'fakes/slow_directory.c', name_prefix: '',
              override_options: 'b_sanitize=none')

# test_unit.py runs each of these.
unit_tests = {
  'base': 'base',
  'expression': 'alert',
  'sentry': 'alert',
  'capacity': 'diagnose',
  'column': 'store',
  'diagnose': 'diagnose',
  'meter': 'sources',
  'model': 'model',
  'notify': 'notify',
  'outbox': 'store',
  'owner': 'sources',
  'reclaim': 'reclaim',
  'slurm': 'slurm',
  'spool': 'client',
}
foreach name, layer : unit_tests
  executable('unit-' + name, 'unit' / name + '.c', dependencies: [cmocka, layers[layer]])
endforeach

# test_logs.py reads logs through this.
executable('dump-input', 'tools/dump_input.c', dependencies: layers['logs'])
