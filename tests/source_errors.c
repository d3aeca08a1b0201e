/* What the parser and type checker say about bad source, and where. */
#include "tests/support/support.h"

#include <stdlib.h>

/* `above` is line 1, and `body` starts line 4. */
static const char *kernel_with(const char *above, const char *body) {
  return format_text("%s\n"
                     "@kernel void run(const int n, const double *x, double *y) {\n"
                     "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) {\n%s\n  }\n"
                     "}\n",
                     above, body);
}

/* The messages of a build that must fail. */
static const char *messages_for(const char *source) {
  okl_kernel *kernel;
  cr_assert_eq(okl_kernel_from_string(test_forms()->device, source, "run", NULL, &kernel), OKL_ERROR_SOURCE,
               "accepted:\n%s", source);
  return format_text("%s", okl_error_message());
}

static int count_errors(const char *messages) {
  int count = 0;
  for (const char *at = messages; (at = strstr(at, "error: ")); ++at) ++count;
  return count;
}

/* Each mistake is reported once, and nothing follows from it. */
static void expect_only_error(const char *source, int line, int column, const char *words) {
  const char *messages = messages_for(source);
  expect_contains(messages, format_text(":%d:%d: error: ", line, column));
  expect_contains(messages, words);
  cr_expect_eq(count_errors(messages), 1, "%s", messages);
}

/* In these, `text` is one line with a `$` just before where the error points. */

static const char *unmarked(const char *text) {
  int before = (int)strcspn(text, "$");
  return format_text("%.*s%s", before, text, text + before + 1);
}

static void in_body_after(const char *above, const char *text, const char *words) {
  expect_only_error(kernel_with(above, unmarked(text)), 4, (int)strcspn(text, "$") + 1, words);
}

static void in_body(const char *text, const char *words) { in_body_after("", text, words); }

static void at_file_scope(const char *text, const char *words) {
  expect_only_error(kernel_with(unmarked(text), "y[i] = 0;"), 1, (int)strcspn(text, "$") + 1, words);
}

Test(source_errors, a_misspelt_name_gets_the_nearest_of_its_kind) {
  in_body("double total = 0; y[i] = $totl + totl;", "undeclared name 'totl'; did you mean 'total'?");
  in_body("y[i] = $sqtr(x[i]);", "undeclared function 'sqtr'; did you mean 'sqrt'?");
  in_body("$doubel a = 1; y[i] = a + sizeof(doubel);", "unknown type 'doubel'; did you mean 'double'?");
  in_body("y[i] = ($real) n;", "unknown type 'real'");
  in_body_after("struct cell { int width; };", "cell c; c.$widht = 1;",
                "'struct cell' has no member 'widht'; did you mean 'width'?");
  in_body("double (*f)(double) = $sin;", "the built-in function can only be called");
  in_body("goto $dnoe; done: ;", "no label 'dnoe'; did you mean 'done'?");
  in_body("$@atomc y[0] += 1;", "unknown attribute '@atomc'; did you mean '@atomic'?");
  cr_expect_null(strstr(messages_for(kernel_with("", "y[i] = pressure;")), "did you mean"));
}

Test(source_errors, a_missing_semicolon_is_reported_on_the_line_that_lacks_it) {
  in_body("double a = 1$\n\ny[i] = a;", "expected ';' after '1'");
  at_file_scope("struct cell { int a; }$\nint f(cell c) { return c.a; }", "expected ';' after '}'");
  at_file_scope("struct cell { int a; }$", "expected ';' after '}'");
  in_body("y[i] = (1 + 2$; y[0] = 1;", "expected ')' before ';'");
}

Test(source_errors, one_run_reports_each_mistake) {
  const char *messages = messages_for("struct s { int a b; int c; };\n"
                                      "int f(int a int b) { return a; }\n"
                                      "@kernel void run(int n, double *y) {\n"
                                      "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) {\n"
                                      "    y[i] = * ;\n"
                                      "    for (int k = 0; k < ; ++k) { y[k] = 1; }\n"
                                      "    if (n +) y[i] = 1; else y[i] = 2;\n"
                                      "    y[i] = missing;\n"
                                      "  }\n"
                                      "}\n");
  for (const int *line = (const int[]){1, 2, 5, 6, 7, 8, 0}; *line; ++line)
    expect_contains(messages, format_text(":%d:", *line));
  cr_expect_eq(count_errors(messages), 6, "%s", messages);
}

Test(source_errors, unbalanced_braces) {
  expect_only_error("void f(int n) {\n  if (n) {\n    n = 1;\n}\n", 1, 15, "no matching '}'");
  at_file_scope("void f(void) { } $}", "closes nothing");
}

Test(source_errors, operands_of_the_wrong_type) {
  in_body("y[i] = x[i] $% 2;", "cannot apply '%' to 'double' and 'int'; use fmod");
  in_body("y[i] = x[$x[0]];", "an index must be an integer, not 'double'");
  in_body("y[i] = n$[0];", "cannot index a value of type 'int'");
  in_body("y[i] = $x;", "cannot convert 'const double *' to 'double' in an assignment");
  in_body("float *p = $y;", "cannot convert 'double *' to 'float *'");
  in_body("double4 a = {}; a = a $% a;", "members one at a time");
  in_body("double4 a = {}; if ($a) y[i] = 0;", "a condition must be a number or a pointer");
  in_body("double4 *p = 0; p$.x = 1;", "did you mean '->'?");
  in_body("y[i] = n.$x;", "'int' has no members");
  in_body("y[i] = $(double)x;", "cannot cast");
  in_body("y[i] = n $? x : 1.0;", "unrelated types");
  in_body("y[i] = *$&(n + 1);", "has no address");
  in_body("y[i] = $x(i);", "declare it with @dim");
}

Test(source_errors, what_cannot_be_changed) {
  in_body("n $= 1;", "cannot change 'n', which is const");
  in_body("x[i] $+= 1;", "cannot change what 'x' points to");
  in_body("y[i] + 1 $= 2;", "only a variable, element or member");
  in_body("int a[2], b[2]; a $= b;", "an array cannot be assigned");
  in_body_after("double table[2];", "table[0] $= 1;", "file-scope and static data is constant");
  in_body("static int calls; $++calls;", "file-scope and static data is constant");
  in_body_after("struct s { const int k; };", "s a = {1}; a $= a;", "has a const member");
}

Test(source_errors, calls) {
  in_body_after("int f(int a) { return a; }", "y[i] = $f(1, 2);", "'f' takes 1 argument, not 2");
  in_body("y[i] = $pow(2);", "'pow' takes 2 arguments, not 1");
  in_body_after("int f(int);", "y[i] = $f(1);", "'f' is declared but never defined");
  in_body("$run(n, x, y);", "is a kernel");
  in_body_after("void f(double &v) { v = 1; }", "f($2.0);", "cannot refer to a temporary");
  in_body_after("void f(double &v) { v = 1; }", "f($x[i]);",
                "cannot refer to a variable of type 'const double'");
  in_body("atomicAdd($x, 1);", "cannot store through a pointer to const");
  in_body("$atomicOr(y, 1);", "cannot work on 'double'");
}

Test(source_errors, printf_is_checked_against_its_format) {
  in_body("printf(\"%5d\", $x[i]);", "'%5d' needs an integer, not 'double'");
  in_body("printf($\"%d %.*f\", i, 2);", "no argument for '%.*f'");
  in_body("printf($\"%n\", &i);", "no conversion '%n'");
  in_body("const char *f = \"a\"; printf($f);", "must be a string literal");
  expect_warning(kernel_with("", "printf(\"100%%\", i);"), "4", "does not use this argument");
}

Test(source_errors, declarations) {
  in_body("int a; double $a;", "'a' is already defined");
  in_body("int a[$-2];", "cannot be negative");
  in_body("int $a[];", "needs a size");
  in_body("double a$[1L << 30][1L << 30];", "too large");
  in_body("struct later $v;", "declared but not defined");
  in_body("$unsigned double d;", "do not make a type");
  in_body("double &$r;", "needs an initialiser");
  at_file_scope("struct s { int a; float $a; };", "already a member named 'a'");
  at_file_scope("struct s { struct s $inner; };", "incomplete type");
  at_file_scope("struct s { char c : $9; };", "from 1 to 8");
  at_file_scope("$static_assert(sizeof(int) == 8, \"wide\");", "static assertion failed: wide");
  at_file_scope("int f(void) { return 1; } int $f(void) { return 2; }", "'f' is already defined");
  at_file_scope("int f(int k) { static const int c = $k; return c; }", "compile-time constants");
  at_file_scope("@kernel int $other(int n) { return n; }", "must return void");
  at_file_scope("@kernel void other(int &$n) {}", "cannot change its arguments");
}

Test(source_errors, initialisers) {
  in_body("int a[2] = {1, 2, $3, {4}};", "too many initialisers for 'int[2]'");
  in_body("int a[2] = {[$2] = 1};", "index 2 is outside");
  in_body("double2 v = {.$z = 1};", "has no member 'z'");
  in_body("int a[2] = $1;", "needs braces");
  in_body("char s[2] = $\"abc\";", "too long");
  in_body("int a[n] = ${1};", "run-time size cannot have an initialiser");
}

Test(source_errors, jumps) {
  in_body("switch (n) { case 2: $case 1 + 1: ; }", "already has a case for 2");
  in_body("switch (n) { default: $default: ; }", "already has a default");
  in_body("switch (n) { case $i: ; }", "must be a compile-time constant");
  in_body("switch ($x[i]) { case 1: ; }", "must be an integer");
  in_body("a: ; $a: ;", "'a' is already defined");
  in_body("goto $in; { double a[n]; in: ; }", "jumps past the declaration of 'a'");
  in_body("switch (n) { case 0: ; double a[n]; $case 1: ; }", "jumps past the declaration of 'a'");
  at_file_scope("void f(void) { $break; }", "inside a loop or a switch");
  at_file_scope("int f(void) { $return; }", "must return a value of type 'int'");
  at_file_scope("void f(void) { return $1; }", "cannot return a value");
}

Test(source_errors, attributes_with_bad_arguments_or_places) {
  in_body("for (int k = 0; k < 2; ++k; @inner($3)) ;", "from 0 to 2, not 3");
  in_body("for (int k = 0; k < 2; ++k; @tile($0)) ;", "must be positive");
  in_body("for (int k = 0; k < 2; ++k; $@tile) ;", "@tile needs arguments");
  in_body("for (int k = 0; k < 2; ++k; @outer $@inner) ;", "@inner cannot go with @outer");
  in_body("for (int k = 0; k < 2; ++k; $@nobarrier) ;", "belongs on an @inner loop");
  in_body("$@inner while (n) ;", "belongs on a 'for' loop");
  in_body("$@restrict int k;", "belongs on a pointer");
  in_body("$@atomic int k;", "belongs before a statement");
  in_body("@shared double $s;", "must be an array");
  in_body("@shared double $s[2] = {1, 2};", "cannot have an initialiser");
  at_file_scope("$@shared double s[2];", "belongs on a local array");
  in_body("double *m @dim(2, 2) = y; $m(1) = 0;", "2 dimensions, but it is used with 1");
  in_body("double *m @dim(2, 2) $@dimOrder(0, 0) = y;", "each of 0 to 1 once");
}

Test(source_errors, cpp_that_okl_lacks_is_named) {
  at_file_scope("$class a { int b; };", "no classes");
  at_file_scope("struct s { int $f() { return 1; } };", "no methods");
  at_file_scope("template <class T> $struct s { T a; };", "only a function can be a template");
  at_file_scope("template <class T> @kernel void $k(T *a) {}", "as defines");
  at_file_scope("$template <> int f(int a) { return a; }", "overload the function");
  in_body("auto f = $[](int a) { return a; };", "no lambdas");
  in_body("int a[2] = {}; for (int v $: a) y[i] += v;", "loop over an index");
  in_body("y[i] = $threadIdx.x;", "index of an @inner loop");
  in_body("y[i] = std::numeric_limits<double>::$digits;", "has only min()");
}

Test(source_errors, misused_cpp_is_named) {
  at_file_scope("int f(int a) { return a; } float $f(int a) { return a; }", "differ in their parameters");
  at_file_scope("void f(float a) {} void f(long a) {} void g() { $f(1); }", "more than one 'f' takes (int)");
  at_file_scope("template <class T> void f(T a, T b) {} void g() { $f(1, 2.0); }",
                "no 'f' takes (int, double)");
  at_file_scope("template <class T> T f(T a) { return a $% 2; } void g() { f(1); f(1.0); }", "use fmod");
  at_file_scope("void f(int a, int b = $a) {}", "can name only constants");
  at_file_scope("const double &f(int a) { return $a; }", "reference to a temporary");
  at_file_scope("auto f(int a) { if (a) return 1; return $2.0; }", "an earlier 'return'");
  at_file_scope("namespace a { const int k = 1; } int f() { return a::$j; }", "'a' has no member 'j'");
  at_file_scope("namespace a { const int k = 1; } int f() { return $k; }", "undeclared name 'k'");
  at_file_scope("namespace a { int k; } int k; using namespace a; int f() { return $k; }", "two meanings");
  at_file_scope("namespace a { int f(); } int $a::f() { return 1; }", "inside its namespace");
  at_file_scope("enum e : char { $a = 200 };", "does not fit");
  in_body("int2 v = {}; v = v $* 0.5;", "cannot apply '*'");
  in_body("$memset(x, 0, 8);", "pointer to const");
  in_body("y[i] = $length(x[i]);", "cannot work on");
}

Test(source_errors, endless_templates_are_stopped) {
  const char *template = "template <int N> int f() { return f<N + 1>(); }";
  expect_contains(messages_for(kernel_with(template, "y[i] = f<0>();")), "levels deep");
}

Test(source_errors, what_c_tolerates_only_warns) {
  expect_warning(kernel_with("", "double *p = x; y[i] = *p;"), "4:13", "drops 'const'");
  expect_warning(kernel_with("", "long double a = 1; y[i] = a;"), "4:1", "'long double' is 'double'");
  expect_warning(kernel_with("", "double n = 2 * n; y[i] = n;"), "4:16",
                 "'n' is read in its own initialiser");
  expect_warning(kernel_with("", "double2 v = {1, v.y}; y[i] = v.x;"), "4:17", "'v' is read in its own");
  expect_warning(kernel_with("", "double x[2] = {x[i], 0}; y[i] = x[1];"), "4:16", "'x' is read in its own");
  expect_warning(kernel_with("", "y[i] = (1; + 2);"), "4:10", "ignoring this ';'");
  expect_warning(kernel_with("", "#pragma unroll n\nfor (int k = 0; k < n; ++k) y[i] += k;"), "4",
                 "not a positive constant");
}

static const char *repeated(const char *piece, int count) {
  size_t length = strlen(piece);
  char *text = calloc((size_t)count * length + 1, 1);
  cr_assert_not_null(text);
  for (int i = 0; i < count; ++i) memcpy(text + (size_t)i * length, piece, length + 1);
  const char *kept = format_text("%s", text);
  free(text);
  return kept;
}

Test(source_errors, every_kind_of_nesting_is_bounded) {
  static const char *const nestings[][2] = {
      {"y[0] = ", "("},  {"y[0] = ", "- "}, {"y[0] = ", "(int)"}, {"y[0] = ", "n ? 1 : "}, {"", "y[0] = "},
      {"", "{"},         {"", "if (n) "},   {"int ", "*"},        {"int f", "(int "},      {"int a = ", "{"},
      {"", "struct { "}, {"", "@tile(2, "}, {"", "typeof("}};
  for (size_t i = 0; i < COUNT_OF(nestings); ++i) {
    const char *body = format_text("%s%s", nestings[i][0], repeated(nestings[i][1], 5000));
    expect_contains(messages_for(kernel_with("", body)), "more than 1000 levels deep");
  }
}

/* Whatever state a syntax error leaves, translation ends with a listing or a message. */
static void expect_an_answer(const char *source) {
  okl_listing *listing;
  okl_status status = okl_listing_new("Serial", (okl_input){.text = source}, NULL, NULL, &listing);
  cr_assert(status == OKL_OK || (status == OKL_ERROR_SOURCE && count_errors(okl_error_message())), "%s",
            source);
  okl_listing_free(listing);
}

Test(source_errors, any_word_may_be_missing_or_the_last) {
  const char *source =
      "extern \"C\" { typedef struct s { int a : 3 , : 0 ; union { float f [ 2 ] ; } ; } t ; enum e { A = 1 "
      ", B } ; }\n"
      "using r = double ; static_assert ( B , \"b\" ) ; const t c [ ] = { [ 1 ] . f = { 1 } , 2 } ; r sqrt ( "
      "r ) ;\n"
      "r f ( int m , const r v [ ] [ m ] , const r & w , r ( * g ) ( r ) ) { l : if ( ! g ) goto l ; return "
      "v [ 1 ] [ 0 ] * w ; }\n"
      "@ kernel void run ( int n , @ restrict r * y @ dim ( n , 2 ) @ dimOrder ( 1 , 0 ) ) {\n"
      "  for ( int i = 0 ; i < n ; ++ i ; @ tile ( 4 , @ outer ( 0 ) , @ inner , check = false ) ) {\n"
      "    auto & z = y ( i , 0 ) ; r a [ 2 ] [ n ] ; typeof ( z ) q { } ; char h [ ] = \"h\" ;\n"
      "    switch ( i ) { case A : break ; default : do z ++ ; while ( sizeof ( t ) < q ) ; }\n"
      "    if ( i ) z = f ( n , a , 1 , 0 ) ; else @ atomic z += i ? ( r ) c -> a : ( t ) { 1 } . a ;\n"
      "    printf ( \"%d%s\" , static_cast < int > ( std :: sqrt ( z ) ) , h ) ; z = sqrt ( double2 ( ) . x "
      ") ;\n"
      "  }\n"
      "} ";
  translate("Serial", source, NULL);
  for (const char *word = source, *end; (end = strchr(word, ' ')); word = end + 1) {
    if (word == end) continue;
    expect_an_answer(format_text("%.*s%s", (int)(word - source), source, end));
    expect_an_answer(format_text("%.*s", (int)(end - source), source));
  }
}
