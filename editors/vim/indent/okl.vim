" Indents OKL as C, but for attributes, which 'cindent' takes for the start of an unfinished statement.
if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal cindent indentexpr=OklIndent(v:lnum)
let b:undo_indent = 'setlocal cindent< indentexpr<'

let s:attributes = '^\s*\%(@\s*\w\+\%((\%([^()]\|([^()]*)\)*)\)\=\s*\)\+'

function! s:Code(line) abort
  return substitute(getline(a:line), '\s*\%(//.*\|/\*.*\*/\s*\)\=$', '', '')
endfunction

function! OklIndent(line) abort
  let above = prevnonblank(a:line - 1)
  while above && s:Code(above) =~# '^\%(\s*#.*\)\=$'
    let above = prevnonblank(above - 1)
  endwhile
  if getline(a:line) =~# '^\s*[#}]'
    return cindent(a:line)
  elseif s:Code(above) =~# s:attributes . '$'
    return indent(above)
  elseif s:Code(above) =~# s:attributes . 'for\s*(.*)$'
    return indent(above) + (getline(a:line) =~# '^\s*{' ? 0 : shiftwidth())
  endif
  return cindent(a:line)
endfunction
