# Each folder is compiled against a view that holds only itself and the folders it may use, so an
# include that breaks the layering does not compile.

libraries = {
  'curl': dependency('libcurl'),
  'dl': cc.find_library('dl', required: false),
  'gnutls': dependency('gnutls'),
  'inih': dependency('inih'),
  'jansson': dependency('jansson', version: '>= 2.13'),
  'math': cc.find_library('m'),
  'microhttpd': dependency('libmicrohttpd', version: '>= 0.9.71'),
  'munge': dependency('munge'),
  'ncurses': dependency('ncursesw'),
  'smartcols': dependency('smartcols'),
  'snappy': cc.find_library('snappy', has_headers: 'snappy-c.h'),
  'sqlite': dependency('sqlite3', version: '>= 3.35'),
  'threads': dependency('threads'),
  'zlib': dependency('zlib'),
}

# What each folder may use: folders above it, and libraries.
uses = {
  'base': ['jansson', 'threads', 'math'],
  'nvidia': ['dl'],
  'lib': ['nvidia'],
  'model': ['base', 'zlib', 'inih'],
  'sources': ['model', 'nvidia'],
  'logs': ['model'],
  'slurm': ['model'],
  'diagnose': ['model'],
  'outlook': ['diagnose'],
  'alert': ['diagnose'],
  'reclaim': ['diagnose'],
  'report': ['diagnose', 'smartcols'],
  'store': ['model', 'sqlite'],
  'client': ['model', 'curl', 'munge'],
  'notify': ['model', 'curl'],
  'ship': ['store', 'curl', 'snappy'],
  'agent': ['sources', 'slurm', 'client'],
  'hub': ['slurm', 'alert', 'reclaim', 'outlook', 'report', 'ship', 'client', 'notify', 'microhttpd', 'gnutls'],
  'cli': ['sources', 'logs', 'slurm', 'alert', 'outlook', 'report', 'client', 'lib', 'ncurses'],
  'sim': ['client'],
}
program_names = {'agent': 'sweat-agent', 'hub': 'sweat-hub', 'cli': 'sweat', 'sim': 'sweat-sim'}

layers = {}
program_specs = {}
foreach folder, names : uses
  view = meson.project_build_root() / 'views' / folder
  run_command('mkdir', '-p', view, check: true)
  run_command('ln', '-sfn', meson.current_source_dir() / folder, view / folder, check: true)
  needs = [declare_dependency(compile_args: '-iquote' + view)]
  foreach name : names
    needs += name in layers ? layers[name] : libraries[name]
  endforeach
  subdir(folder)
  if folder in program_names
    program_specs += {program_names[folder]: {'sources': sources, 'uses': needs}}
  else
    archive = static_library(folder, sources, dependencies: needs, implicit_include_directories: false)
    layers += {folder: declare_dependency(link_with: archive, dependencies: needs)}
  endif
endforeach
