/* Random kernels give the same bits as their plain C references. See docs/random-kernels.md. */
#include "tests/support/support.h"

#include <stdio.h>

Test(random_kernels, agree_with_their_references_in_both_forms) {
  FILE *output = popen(format_text("cd '%s' && '%s' --first 1 --count 200", test_path("."),
                                   built_file("tests/random/random-kernels")),
                       "r");
  cr_assert_not_null(output);
  char report[4096] = "";
  size_t length = fread(report, 1, sizeof report - 1, output);
  cr_expect_eq(pclose(output), 0);
  cr_expect(length && strcmp(report, "200 kernels, 0 failures\n") == 0, "%s", report);
}
