/* The files for Emacs and Vim, in those editors. */
#include "tests/support/support.h"

#include <stdlib.h>

#define FAULTY "a b#1%.okl"

/* Leaves an unindented flat.okl, and a file with an error, for an okl that is on the PATH. */
static void prepare(const char *editor) {
  if (!have_program(editor)) cr_skip_test("%s is not installed", editor);
  setenv("PATH", format_text("%s:%s", built_file("bin"), getenv("PATH")), 1);
  setenv("HOME", test_path(""), 1);
  shell(0, "cp -r \"" SOURCE_DIR "/editors\" \"" SOURCE_DIR "/tests/fixtures/indented.okl\" . &&"
           "sed 's/^ *//' indented.okl > flat.okl");
  write_test_file("w.h", "#warning mind\n");
  write_test_file(FAULTY, "@kernel void k(float4 *x) { // @outer\n"
                          "#include \"w.h\"\n"
                          "  for (int i = 0; i < N; ++i; @tile(8, @outer, @inner))\n"
                          "\tx[i].x = oops;\n"
                          "} /* Last. */\n");
}

Test(editors, both_know_each_attribute_of_the_manual) {
  cr_expect_str_empty(shell(
      0,
      "cd \"" SOURCE_DIR
      "\" && for name in $(grep '^| `@' docs/language.md | grep -oE '`@[a-zA-Z_]+' | cut -c3- | sort -u); do"
      "  grep -q \"\\\"$name\\\"\" editors/emacs/okl-mode.el &&"
      "  grep -q \"'$name'\" editors/vim/syntax/okl.vim || echo $name; done"));
}

Test(editors, emacs_indents_highlights_and_checks) {
  prepare("emacs");
  write_test_file(".dir-locals.el", "((okl-mode (okl-check-arguments \"-DN=2 * 4\") (indent-tabs-mode)))");
  write_test_file("test.el",
                  "(setq byte-compile-error-on-warn t)\n"
                  "(or (byte-compile-file \"editors/emacs/okl-mode.el\") (kill-emacs 1))\n"
                  "(load (expand-file-name \"editors/emacs/okl-mode\"))\n"
                  "(find-file \"flat.okl\") (indent-region 1 (point-max)) (save-buffer)\n"
                  "(find-file \"" FAULTY "\")\n"
                  "(princ (shell-command-to-string compile-command))\n"
                  "(save-excursion (search-forward \"oops\") (insert \"ie\") (goto-char (point-max)) (insert "
                  "\"// @x\"))\n"
                  "(font-lock-ensure)\n"
                  "(dolist (word '(\"@kernel\" \"float4\" \"@outer\" \"@outer\"))\n"
                  "  (search-forward word) (princ (format \"%s \" (get-text-property (1- (point)) 'face))))\n"
                  "(flymake-mode) (flymake-start)\n"
                  "(with-timeout (60) (while (not (flymake-diagnostics)) (accept-process-output nil 0.01)))\n"
                  "(dolist (d (flymake-diagnostics))\n"
                  "  (princ (format \"%s <%s> %s\\n\" (flymake-diagnostic-type d)\n"
                  "    (buffer-substring (flymake-diagnostic-beg d) (flymake-diagnostic-end d)) "
                  "(flymake-diagnostic-text d))))\n");
  const char *said = shell(0, "emacs -Q --batch -l test.el");
  shell(0, "diff indented.okl flat.okl");
  expect_contains(said, FAULTY ":4:11: error: ");
  expect_contains(said, "okl-attribute font-lock-type-face font-lock-comment-face okl-attribute ");
  expect_contains(said, ":error <oopsie> ");
  expect_contains(said, "w.h:1: #warning mind");
}

Test(editors, vim_indents_highlights_and_checks) {
  prepare("vim");
  write_test_file(
      "test.vim",
      "set runtimepath^=editors/vim shiftwidth=2 expandtab cinoptions=(0 noswapfile\n"
      "filetype plugin indent on\nsyntax on\n"
      "let g:okl_check_arguments = ['-DN=(8 % 5 | 4)']\n"
      "edit flat.okl\nnormal gg=G\nwrite\n"
      "execute 'edit' fnameescape('" FAULTY "')\n"
      "let said = [join(map([[1, 1], [1, 16], [1, 33], [3, 41]], {_, at -> synIDattr(synID(at[0], at[1], 1), "
      "'name')}))]\n"
      "silent make\n"
      "let said += map(getqflist(), {_, e -> join([bufname(e.bufnr), e.lnum, e.col, e.type], ':')})\n"
      "call writefile(said, 'said')\nquitall!\n");
  shell(0, "vim -es -N -u NONE -i NONE -S test.vim < /dev/null");
  shell(0, "diff indented.okl flat.okl");
  cr_expect_str_eq(shell(0, "cat said"), "oklAttribute oklType cCommentL oklAttribute\n"
                                         "w.h:1:2:w\n" FAULTY ":2:10:n\n" FAULTY ":4:11:e\n");
}
