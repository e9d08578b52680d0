# bash-completion looks for a file that has the command's name.
foreach name, program : programs
  install_data(
    'sweat.bash',
    rename: name,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach
install_data('_sweat', install_dir: get_option('datadir') / 'zsh/site-functions')
