/* The man pages are made from the commands' help, and lose nothing of it. */
#include "tests/support/support.h"

/* `help` is a shell command. Each line that it prints must be in the formatted page, but for its spaces. */
static void expect_page_holds(const char *page, const char *help) {
  if (!have_program("groff")) cr_skip_test("groff is not installed");
  cr_expect_str_empty(
      shell(0, format_text("groff -man -ww -Tascii -P-cbou -rLL=999n '%s' > text", built_file(page))));
  shell(0, format_text("PATH='%s':$PATH && (%s) > help && test -s help", built_file("bin"), help));
  cr_expect_str_empty(shell(0, "tr -d ' \\n' < text > page && sed 's/^Usage://' help | tr -d ' ' |"
                               " while read -r line; do grep -qFe \"$line\" page || echo \"$line\"; done"));
}

Test(man_pages, okl_has_every_command_and_option) {
  expect_page_holds("man/okl.1",
                    "okl --help | awk '/^  / { print $1, \"--help\" }' | xargs -L1 okl | grep -ve --help");
}

Test(man_pages, occa_translate_has_every_option) {
  expect_page_holds("man/occa-translate.1", "occa-translate --help");
}
