" Recognises OKL kernels.
autocmd BufNewFile,BufRead *.okl set filetype=okl
