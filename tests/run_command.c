/* okl run, and the .npy files that it reads and writes. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

static const char kernels[] =
    "struct cell { char tag; double mass; short id[2]; };\n"
    "struct box { int only; };\n"
    "#define EACH for (int i = 0; i < n; ++i; @tile(16, @outer, @inner))\n"
    "@kernel void copy(const int n, const T *x, T *y) { EACH y[i] = x[i]; }\n"
    "@kernel void mix(int n, cell c, box b, float2 v, ulong big, bool on, const int *none, double *y) {\n"
    "  EACH y[i] += c.tag + c.mass * c.id[1] + b.only + v.y + big % 10 + on + !none;\n"
    "}\n"
    "@kernel void skew(int n, float *y) { EACH y[i] += i == 4 ? SKEW : 0; }\n"
    "@kernel void narrow(float _Complex a, _Float16 s, float _Complex *z, const __bf16 *b, _Float16 *h) {\n"
    "  const int n = 1;\n"
    "  EACH z[i] *= a, h[i] += s * b[i];\n"
    "}\n";

/* Later options win. */
static const char *run(int status, const char *arguments) {
  write_test_file("k.okl", kernels);
  setenv("OKL_MODE", "Serial", 1);
  return shell(status,
               format_text("'%s' run -r0 -DT=float -DSKEW=0 k.okl %s", built_file("bin/okl"), arguments));
}

static void write_npy(const char *name, int version, const char *header, const void *data, size_t bytes) {
  FILE *file = fopen(test_path(name), "wb");
  uint32_t length = (uint32_t)strlen(header);
  cr_assert_not_null(file);
  fprintf(file, "\x93NUMPY%c%c", version, 0);
  fwrite(&length, version == 1 ? 2 : 4, 1, file);
  fputs(header, file);
  fwrite(data, 1, bytes, file);
  fclose(file);
}

#define HEADER(descr, order, shape) "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }\n"
#define COPY_FILE "copy n=x x=a.npy y=zeros:x"

Test(run_command, explains_a_crash) {
  expect_contains(run(1, "copy n=1 x=null y=zeros:n 2>&1"), "--check finds the line");
}

Test(run_command, generates_data_by_parameter_name) {
  cr_expect_str_eq(run(0, "copy y=zeros:n+1 x=ramp:n:10,-0.5 n=3"), "y = 10 9.5 9 0\n");
  cr_expect_str_eq(run(0, "-DP=2 copy n=x-1 x=list:1,2.5f,-inf,4 'y=fill:P*2+1,1:7,8'"),
                   "y = 1 2.5 -inf 8 7\n");
  cr_expect_str_eq(run(0, "copy n=0 x=null y=zeros:0"), "y = (empty)\n");
  cr_expect_str_eq(
      run(0, "copy n=8 x=permutation:n y=zeros:n | tr ' ' '\\n' | grep '[0-9]' | sort | tr -d '\\n'"),
      "01234567");
  const char *random = run(0, "copy n=8 x=random:n:2,3 y=zeros:n");
  cr_expect_str_eq(run(0, "copy n=8 x=random:n:2,3 y=zeros:n --seed 0"), random);
  cr_expect_str_neq(run(0, "copy n=8 x=random:n:2,3 y=zeros:n --seed 1"), random);
  cr_expect_str_eq(run(0, "copy n=8 x=random:n:2,3 y=zeros:n | grep -o ' 2\\.' | wc -l"), "8\n");
  cr_expect_str_eq(run(0, "-DT=short copy n=3 x=random:n:-4,-3 y=zeros:n"), "y = -4 -4 -4\n");
}

Test(run_command, takes_structs_and_vectors_and_times_launches_on_fresh_data) {
  const char *said =
      run(0, "-r5 mix n=2 c=1,0.5,0,4 b=10 v=0,100 big=18446744073709551615 on=true none=null y=ramp:n");
  expect_contains(said, "Serial: the fastest of 5 launches took ");
  expect_contains(said, "y = 120 121\n");
}

Test(run_command, reads_every_version_order_and_byte_order) {
  const float rows[] = {1, 2, 3, 4, 5, 6};
  for (int version = 1; version <= 3; ++version) {
    write_npy("a.npy", version, HEADER("'<f4'", "False", "(2L, 3L)"), rows, sizeof rows);
    cr_expect_str_eq(run(0, COPY_FILE), "y = 1 2 3 4 5 6\n");
  }
  write_npy("a.npy", 1, "{\"shape\":(2,1,3),\"fortran_order\":True,\"descr\":\">i2\"}",
            "\0\1\0\4\0\2\0\5\0\3\1\0", 12);
  cr_expect_str_eq(run(0, "-DT=short " COPY_FILE), "y = 1 2 3 4 5 256\n");
  write_npy("a.npy", 1, HEADER("'<f4'", "False", "()"), rows, sizeof *rows);
  cr_expect_str_eq(run(0, COPY_FILE), "y = 1\n");
}

Test(run_command, takes_complex_numbers_and_16_bit_floats) {
  write_npy("z.npy", 1, HEADER("'>c8'", "False", "(1,)"), "\x3f\x80\0\0\x40\0\0\0", 8);
  write_npy("b.npy", 1, HEADER("'<V2'", "False", "(1,)"), "\x40\x40", 2);
  cr_expect_str_eq(run(0, "narrow a=0,1 s=0.5 z=z.npy b=b.npy h=list:3 -o z=z.npy -o h=h.npy"),
                   "z = -2 1\nh = 4.5\n");
  expect_contains(shell(0, "tail -c +11 z.npy | head -1"), "'<c8', 'fortran_order': False, 'shape': (1, )");
  expect_contains(shell(0, "tail -c +11 h.npy | head -1"), "'<f2'");
}

Test(run_command, writes_what_numpy_would_and_reads_it_back) {
  run(0, "-DT=float2 copy n=6 x=ramp:n y=zeros:2,3 -o 'y=out é.npy'");
  expect_contains(shell(0, "head -c 128 out* | tail -c 118"),
                  "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 2, ), }   ");
  cr_expect_str_eq(shell(0, "cat out* | wc -c"), "176\n");
  expect_contains(run(0, "copy n=12 x=ramp:n y=zeros:n -e 'y=out é.npy'"), "y is the same as in out é.npy");
  expect_contains(run(1, "copy n=1 x=ramp:n y=zeros:n -o y=/dev/full"), "cannot write '/dev/full'");
}

Test(run_command, records_are_repacked_and_written_with_their_padding) {
  write_npy("a.npy", 3,
            HEADER("[('é', '|i1'), (('t', 'm'), '>f8'), ('s', [('a', '<i2')], (2,))]", "False", "(1,)"),
            "\7\x40\4\0\0\0\0\0\0\1\0\xff\xff", 13);
  cr_expect_str_eq(run(0, "-DT=cell " COPY_FILE " -o y=a.npy"), "y = 7 2.5 1 -1\n");
  expect_contains(shell(0, "tail -c +11 a.npy | head -1"),
                  "[('f0', '|i1'), ('', '|V7'), ('f1', '<f8'), ('f2', '<i2', (2,)), ('', '|V4')]");
  cr_expect_str_eq(run(0, "-DT=cell " COPY_FILE), "y = 7 2.5 1 -1\n");
}

Test(run_command, bad_files_are_refused_with_the_cause) {
  static const char *const cases[][2] = {
      {HEADER("'<f8'", "False", "(1,)"),
       "holds '<f8', but 'x' is const float *; convert it with astype('<f4')"},
      {HEADER("'<c8'", "False", "(1,)"), "holds '<c8'"},
      {HEADER("'|O'", "False", "(1,)"), "no such type, at `|O'"},
      {HEADER("'<f4'", "False", "(3,)"), "its data has 8 of 12 bytes"},
      {HEADER("'<f4'", "False", "(1000000, 1000000)"), "its data has 8 of 4000000000000 bytes"},
      {HEADER("'<f4'", "False", "(4294967296, 4294967296)"), "larger than any memory"},
      {HEADER("'<f4'", "False", "(99999999999999999999,)"), "this size is too large"},
      {HEADER("'<f4'", "False", "(-1,)"), "not negative"},
      {HEADER("'<f4'", "0", "(1,)"), "expected True or False"},
      {HEADER("[('a', '<f4', (1099511627776,))]", "False", "(1,)"), "the record is too large"},
      {HEADER("[]", "False", "(1,)"), "no fields"},
      {"{'descr': '<f4', 'shape': (1,)}", "it lacks"},
      {"{'descr': '<f4", "not closed"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    write_npy("a.npy", 1, cases[i][0], "12345678", 8);
    expect_contains(run(1, COPY_FILE), cases[i][1]);
  }
  shell(0, "truncate -s 15 a.npy");
  expect_contains(run(1, COPY_FILE), "its header has 5 of 14 bytes");
  write_npy("a.npy", 4, "", "", 0);
  expect_contains(run(1, COPY_FILE), "version 4.0");
  write_test_file("a.npy", "PK\3\4");
  expect_contains(run(1, COPY_FILE), "an archive of arrays");
}

Test(run_command, a_damaged_header_gives_a_result_or_a_message) {
  const char *runs = getenv("NPY_RUNS");
  unsigned short seed[3] = {1};
  for (long i = runs ? strtol(runs, NULL, 10) : 20; i > 0; --i) {
    char header[] = HEADER("[('a', '>f4', (2,)), ('', '|V4'), ('b', [('c', '<f4')])]", "True", "(2, 2)");
    static const char signs[] = "()[]{}',: 0129V\\";
    for (long edits = 1 + nrand48(seed) % 2; edits > 0; --edits)
      header[nrand48(seed) % (long)strlen(header)] = signs[nrand48(seed) % (long)strlen(signs)];
    write_npy("a.npy", 2, header, (char[256]){0}, 256);
    run(0, "-DT=float3 " COPY_FILE " 2>&1 | grep -E '^(y =|okl: error: .a.npy)'");
  }
}

Test(run_command, every_mode_gives_the_same) {
  const char *modes = "Serial";
  for_each_device(device) modes = format_text("%s,%s", modes, okl_device_describe(device).mode);
  const char *said = run(0, format_text("-r2 -m %s copy n=100 x=random:n y=zeros:n", modes));
  for_each_device(device) {
    const char *mode = okl_device_describe(device).mode;
    expect_contains(
        said,
        format_text(strcmp(mode, "Serial") ? "%s: y is the same as in Serial" : "%s: the fastest", mode));
  }
}

Test(run_command, a_disagreement_is_located_and_has_its_own_status) {
  if (!okl_device_count("OpenMP")) cr_skip_test("there is no OpenMP");
#define SKEWED "-m Serial,OpenMP -k \"modes: {OpenMP: {defines: {SKEW: 0.5}}}\" skew n=6 y=ramp:2,3"
  expect_contains(run(2, SKEWED), "OpenMP: y DISAGREES with Serial in 1 number; the largest difference is "
                                  "0.5, at [1, 1]: 4.5 in place of 4");
  expect_contains(run(0, SKEWED " --tolerance 0.2"), "y agrees with Serial; the largest difference is 0.5");
  run(0, SKEWED " --absolute 0.5");
}

Test(run_command, check_mode_finds_an_array_that_is_too_short) {
  expect_contains(run(1, "--check copy n=4 x=ramp:n y=zeros:3"), "k.okl:4:");
  expect_contains(run(0, "--check -t T=float,double copy n=4 x=ramp:n y=zeros:4"),
                  "dropped  T=double: kernel 'copy' failed its check: k.okl:4:");
  expect_contains(run(0, "--check -m CUDA copy n=4 x=ramp:n y=zeros:4"), "y = 0 1 2 3\n");
}

Test(run_command, tunes_and_lists_the_variants) {
  const char *said = run(0, "-t SKEW=0,oops skew n=2 y=ramp:n");
  expect_contains(said, "Serial: tuned: SKEW=0\n");
  expect_contains(said, "dropped  SKEW=oops: k.okl:8:");
  cr_expect_str_eq(run(0, "-t SKEW=0,oops skew n=2 y=ramp:n"), "Serial: tuned earlier: SKEW=0\ny = 0 1\n");
}

Test(run_command, bad_arguments_are_named) {
  static const char *const cases[][2] = {
      {"n=1 x=null",
       "no value is given for 'y'\nnote: the kernel is copy(const int n, const float *x, float *y)"},
      {"m=1", "there is no parameter 'm'"},
      {"n=1 n=2", "'n' is given twice"},
      {"5", "expected NAME=VALUE"},
      {"n=1.5 x=null y=null", "'n' cannot hold 1.5"},
      {"n=1,2 x=null y=null", "takes 1 number, not 2"},
      {"n=x x=zeros:n y=null", "depends on itself"},
      {"n=1 x=100 y=null", "expected FILE.npy, null, list:"},
      {"n=1 x=zeros:m y=null", "a parameter or a define that is a number at 'm'"},
      {"n=1 x=zeros:-1 y=null", "whole and not negative"},
      {"n=1 x=fill:1 y=null", "the form is fill:SHAPE:VALUE"},
      {"n=1 x=random:1:2,1 y=null", "the lower first"},
      {"n=1 x=zeros:1 y=zeros:1 -o x=x.npy", "'x' holds no result"},
      {"-r x", "--repeat takes an integer"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    expect_contains(run(1, format_text("copy %s", cases[i][0])), cases[i][1]);
}
