/* Each shared object exports its public names and no others, and each library has a soname and a version. */
#include "tests/support/support.h"

#include <glob.h>

/* Skips the test if this build has no such file. */
static const char *object(const char *pattern) {
  if (!have_program("nm")) cr_skip_test("nm is not installed");
  glob_t found;
  if (glob(built_file(pattern), GLOB_BRACE, NULL, &found) != 0) cr_skip_test("%s is not built", pattern);
  const char *path = format_text("%s", found.gl_pathv[0]);
  globfree(&found);
  return path;
}

/* One a line, as NAME@@VERSION, but for the version's own symbol and AddressSanitizer's. */
static const char *exports_of(const char *path) {
  return shell(
      0, format_text("nm -DP --defined-only '%s' | awk '$2 != \"A\" && !/odr_asan/ { print $1 }'", path));
}

/* Checks a library's versions, and writes its names to the file `name`. */
static void list_library(const char *pattern, const char *name) {
  const char *path = object(pattern);
  expect_contains(shell(0, format_text("readelf -d '%s'", path)), format_text("[lib%s.so.0]", name));
  write_test_file(name, exports_of(path));
  cr_expect_str_empty(shell(0, format_text("sed '/@@OKL_0$/d' %s && sed -i 's/@.*//' %s", name, name)));
}

Test(exports, the_c_libraries_have_just_what_their_headers_declare) {
  list_library("lib/libokl.so.0", "okl");
  list_library("lib/{occa/,}libocca.so.0", "occa");
  shell(0, "find \"" SOURCE_DIR "/include\" -name '*.h' ! -name mpi.h -printf '#include <%P>\\n' |"
           " cc -E -P -DOCCA_INLINE=OCCA_API -I\"" SOURCE_DIR "/include\" - > headers");
  /* A declaration's names are the last words before each comma, up to its end or its parameters. */
  shell(0, "tr '\\n;{' ' \\n\\n' < headers | sed -n 's/.*visibility(\"default\")))\\([^(]*\\).*/\\1/p' |"
           " tr , '\\n' | grep -oE '\\w+$' | sort -u > declared");
  shell(0, "sort okl occa | diff declared -");
}

Test(exports, the_fortran_libraries_have_only_their_modules) {
  list_library("lib/fortran/libocca_fortran.so.0", "occa_fortran");
  cr_expect_str_empty(shell(0, "sed -E '/^(__|_QM)?occa(_types)?(_MOD_|_mp_|[A-Z])/d' occa_fortran"));

  /* The module okl binds many of its procedures straight to C. */
  list_library("lib/fortran/okl/libokl_fortran.so.0", "okl_fortran");
  shell(0, "grep -ohE 'okl_fortran_\\w+' \"" SOURCE_DIR "\"/lib/fortran/okl/*.f90 \"" SOURCE_DIR
           "\"/lib/fortran/okl/*.inc > bound");
  cr_expect_str_empty(shell(0, "grep -vxFf bound okl_fortran | sed -E '/^(__|_QM)?okl(_MOD_|_mp_|[A-Z])/d'"));
}

Test(exports, the_clang_plug_in_hides_its_llvm) {
  cr_expect_str_eq(exports_of(object("lib/libokl-clang.so")), "okl_clang_compile\n");
}

Test(exports, the_sycl_plug_in_hides_its_templates) {
  cr_expect_str_eq(exports_of(object("lib/libokl-sycl.so")), "okl_sycl_plugin@@OKL_0\n");
}

Test(exports, the_python_extension_has_only_its_entry) {
  cr_expect_str_eq(exports_of(object("lib/python/okl/_okl.*.so")), "PyInit__okl\n");
}
