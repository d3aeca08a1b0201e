/* Random kernels give the same bits as their plain C references. See docs/testing.md. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

Test(random_kernels, agree_with_their_references_in_both_forms) {
  const char *count = getenv("TEST_KERNELS");
  if (!count) count = "200";
  FILE *output = popen(format_text("cd '%s' && '%s' --first 1 --count '%s'", test_path("."),
                                   built_file("tests/random/random-kernels"), count),
                       "r");
  cr_assert_not_null(output);
  char report[4096] = "";
  size_t length = fread(report, 1, sizeof report - 1, output);
  cr_expect_eq(pclose(output), 0);
  cr_expect(length && strcmp(report, format_text("%s kernels, 0 failures\n", count)) == 0, "%s", report);
}

Test(random_kernels, reach_each_transformation_of_the_vector_form) {
  const char *census =
      shell(0, format_text("'%s' --first 1 --count 200 --census", built_file("tests/random/random-kernels")));
  cr_assert_str_not_empty(census);
  for (const char *line = census; *line; line = strchr(line, '\n') + 1)
    cr_expect_geq(strtol(line, NULL, 10), 3, "%.*s", (int)strcspn(line, "\n"), line);
}
