# `make fuzz` builds this with clang. Other builds only list it, for clang-tidy.
parts = files(
  '../../src/agent/scrape.c',
  '../../src/cli/signal_request.c',
  '../../src/hub/auth.c',
  '../../src/hub/logins.c',
  '../../src/hub/request.c',
  '../../src/hub/secret.c',
  '../../src/hub/signing.c',
  '../../src/hub/site.c',
  '../../src/hub/sso.c',
  '../../src/hub/tc3.c',
  '../../src/hub/tencent_form.c',
  '../../src/lib/signals.c',
)

# What world.c stands in for.
wrapped = [
  'child_run', 'clock_steady_ms', 'faccessat', 'file_list_folders', 'file_read', 'kill',
  'link_post', 'log_line', 'stat', 'user_id', 'user_name',
]

needs = [libraries['gnutls']]
foreach layer : ['alert', 'logs', 'ship', 'slurm', 'sources']
  needs += layers[layer]
endforeach

executable(
  'fuzz',
  ['formats.c', 'http.c', 'logs.c', 'main.c', 'slurm.c', 'sources.c', 'typed.c', 'world.c'] + parts,
  dependencies: needs,
  include_directories: '../../src',
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=' + ',--wrap='.join(wrapped)],
  build_by_default: false,
)
