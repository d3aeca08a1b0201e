" Has :make run `okl check` on the file. b:okl_check_arguments, or else g:okl_check_arguments, is a list of
" further options, such as ['-DN=8', '-Iinclude'].
if exists('current_compiler')
  finish
endif
let current_compiler = 'okl'

" Each is quoted for the shell, and for :make, which expands % and # and ends at a bar.
let s:arguments = map(copy(get(b:, 'okl_check_arguments', get(g:, 'okl_check_arguments', []))),
      \ {_, argument -> escape(shellescape(argument), '%#|')})
execute 'CompilerSet makeprg=' . escape(join(['okl check --format=gnu'] + s:arguments + ['$* -- %:S']), ' \|"')
CompilerSet errorformat=%f:%l:%c:\ %trror:\ %m,%f:%l:%c:\ %tarning:\ %m,%f:%l:%c:\ %tote:\ %m
unlet s:arguments
