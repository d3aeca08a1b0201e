install_headers('okl.h')
install_headers('okl/launch.h', subdir: 'okl')
