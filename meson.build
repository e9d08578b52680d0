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

subdir('man')
subdir('tests')
