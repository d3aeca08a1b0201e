" Highlights OKL: C++, with attributes and a few more types.
if exists('b:current_syntax')
  finish
endif
runtime! syntax/cpp.vim

let s:attributes = ['atomic', 'barrier', 'broadcast', 'cosize', 'dim', 'dimOrder', 'exclusive', 'exclusive_scan']
let s:attributes += ['globalPtr', 'inclusive_scan', 'inner', 'kernel', 'max_inner_dims', 'nobarrier', 'outer']
let s:attributes += ['accumulator', 'elements', 'mma']
let s:attributes += ['reduce', 'restrict', 'shared', 'shuffle', 'simd_length', 'size', 'specialize', 'tile']
let s:attributes += ['layout', 'tile_count']

syntax match oklUnknownAttribute /@\s*\h\w*/
execute 'syntax match oklAttribute /@\s*\%(' . join(s:attributes, '\|') . '\)\>/'
syntax match oklType /\<\%(u\=\%(char\|short\|int\|long\)\|float\|double\)[234]\>/
syntax keyword oklType uchar ushort uint ulong _Complex _Float16 __bf16
unlet s:attributes

highlight default link oklAttribute Special
highlight default link oklUnknownAttribute Error
highlight default link oklType Type

let b:current_syntax = 'okl'
