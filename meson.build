project(
  'sweat',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSWEAT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wformat-security',
    '-Wno-format-truncation', # messages and labels are cut to fit on purpose
    '-fstack-protector-strong',
  ),
  language: 'c',
)

subdir('web')
subdir('src')

# Defined here so that they land at the top of the build folder.
programs = {}
foreach name, program : program_specs
  programs += {
    name: executable(
      name,
      program['sources'],
      dependencies: program['uses'],
      implicit_include_directories: false,
      install: true,
    ),
  }
endforeach

# The soname's number rises only when a program built against the old header would break.
exports = meson.current_source_dir() / 'src/lib/exports.map'
libsweat = shared_library(
  'sweat',
  dependencies: layers['lib'].as_link_whole(),
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: '1.0.0',
  install: true,
)
install_headers('src/lib/sweat.h')
import('pkgconfig').generate(
  name: 'sweat',
  description: 'Reads NVIDIA GPUs and sets their controls',
  libraries: ['-L${libdir}', '-lsweat'],
)
executable('example-sample', 'examples/sample.c', include_directories: 'src/lib', link_with: libsweat)

subdir('bench')
subdir('completions')
subdir('man')
subdir('packaging')
subdir('tests')
