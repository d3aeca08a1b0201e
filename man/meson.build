# The pages take the commands and options from the programs' own help, so those must run here.
if not meson.can_run_host_binaries()
  subdir_done()
endif

man1 = get_option('mandir') / 'man1'
man_pages = []
foreach name, program : {'okl': okl_command, 'occa-translate': occa_translate}
  man_pages += custom_target(
    input: ['fill_page.py', name + '.1.in'],
    output: name + '.1',
    command: [python, '@INPUT@', program, meson.project_version()],
    capture: true,
    install: true,
    install_dir: man1,
  )
endforeach
install_symlink('occa.1', pointing_to: 'okl.1', install_dir: man1)
