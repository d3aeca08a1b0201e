# Where Emacs and Vim look, when the prefix is their own.
install_data('emacs/okl-mode.el', install_dir: get_option('datadir') / 'emacs/site-lisp')
install_subdir('vim', install_dir: get_option('datadir') / 'vim/vimfiles', strip_directory: true)
