install_headers('okl.h', 'occa.h', 'occa.hpp')
install_subdir('okl', install_dir: get_option('includedir'))
install_subdir('occa', install_dir: get_option('includedir'))

# A second prefix, which is this one with OCCA 1.x's byte units.
old_prefix = 'share/occa-1'
install_data('occa-1/occa.hpp', install_dir: old_prefix / 'include')
install_symlink('lib', pointing_to: '../..' / get_option('libdir'), install_dir: old_prefix)
foreach name : ['occa', 'occa.h', 'okl', 'okl.h']
  install_symlink(name,
    pointing_to: '../../..' / get_option('includedir') / name,
    install_dir: old_prefix / 'include',
  )
endforeach
