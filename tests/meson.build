cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Stand-ins for the driver's library. Tests link one in as libnvidia-ml.so.1.
foreach name, flags : {'nvml': [], 'nvml-old': ['-DWITHOUT_UTILIZATION']}
  shared_module(name, 'fakes/nvml.c', 'fakes/replay.c', c_args: flags, name_prefix: '')
endforeach

# test_unit.py runs each of these.
unit_tests = {
  'base': 'base',
  'column': 'store',
  'diagnose': 'diagnose',
  'model': 'model',
  'owner': 'sources',
  'slurm': 'slurm',
  'spool': 'client',
}
foreach name, layer : unit_tests
  executable('unit-' + name, 'unit' / name + '.c', dependencies: [cmocka, layers[layer]])
endforeach
