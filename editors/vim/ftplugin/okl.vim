" OKL is edited as C is, and :make checks it.
if exists('b:did_ftplugin')
  finish
endif
runtime! ftplugin/c.vim
compiler okl
let b:undo_ftplugin = get(b:, 'undo_ftplugin', 'exe ""') . ' | setlocal makeprg< errorformat<'
