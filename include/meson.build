install_headers('okl.h')
install_headers('okl/launch.h', subdir: 'okl')
install_headers('occa.h')
install_subdir('occa', install_dir: get_option('includedir'))
