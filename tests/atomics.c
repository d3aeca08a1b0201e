/* @atomic and the atomic built-ins lose no update, however many threads run the blocks. */
#include "tests/support/support.h"

/* Enough work for the run time to use its threads. */
enum { COUNT = 200000 };

/* A kernel that runs `body` for each i below n. */
static const char *for_each_index(const char *helpers, const char *parameters, const char *body) {
  return format_text("%s\n@kernel void run(int n, %s) {\n"
                     "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner)) { %s }\n"
                     "}\n",
                     helpers, parameters, body);
}

Test(atomics, updates_work_for_every_arithmetic_type) {
  expect_run(for_each_index("", "double *d, float *f, int *k, unsigned long *u, short *s, unsigned char *c",
                            "@atomic d[i % 2] += 0.5; @atomic f[0] -= 1; @atomic k[0]++; @atomic --k[1];"
                            "@atomic u[0] += i; @atomic s[0] += 1; @atomic c[0] += 3;"),
             VALUE(COUNT), OUT(double, COUNT / 4.0, COUNT / 4.0), OUT(float, -COUNT), OUT(int, COUNT, -COUNT),
             OUT(unsigned long, COUNT *(COUNT - 1UL) / 2), OUT(short, (short)COUNT),
             OUT(unsigned char, (unsigned char)(3 * COUNT)));
}

Test(atomics, updates_work_for_every_operator) {
  expect_run(
      for_each_index("", "int *k, double *d",
                     "@atomic k[0] |= 1 << i % 20; @atomic k[1] &= ~(1 << i % 4); @atomic k[2] ^= i == 7;"
                     "@atomic k[3] <<= i % 50000 == 0; @atomic k[4] += 1.5;"
                     "@atomic d[0] *= i % 20000 ? 1 : 2; @atomic d[1] /= i % 20000 ? 1 : 2;"),
      VALUE(COUNT), INOUT(LIST(int, 0, 255, 0, 1, 0), LIST(int, 0xfffff, 240, 1, 16, COUNT)),
      INOUT(LIST(double, 1, 1024), LIST(double, 1024, 1)));
}

Test(atomics, an_update_written_as_an_assignment_takes_no_lock) {
  const char *source =
      for_each_index("", "double *d, int *k",
                     "@atomic d[0] = d[0] + 1; @atomic d[1] = 2 + d[1]; @atomic { k[0] -= 1; }"
                     "@atomic d[2] = max(d[2], i); @atomic k[1] = min(-i, k[1]);");
  expect_run(source, VALUE(COUNT), OUT(double, COUNT, 2 * COUNT, COUNT - 1), OUT(int, -COUNT, 1 - COUNT));
  cr_expect_null(strstr(translate("OpenMP", source, NULL)->source, "okl_lock"));
}

Test(atomics, the_neighbours_of_a_busy_element_keep_their_bits) {
  enum { SIGNALLING_NAN = 0x7F800001, TOTAL = 0x48435000 /* COUNT, as a float. */ };
  expect_run(
      for_each_index("typedef union { float real; int bits; } both;", "both *k", "@atomic k[1].real += 1;"),
      VALUE(COUNT),
      INOUT(LIST(int, SIGNALLING_NAN, 0, SIGNALLING_NAN, INT32_MIN),
            LIST(int, SIGNALLING_NAN, TOTAL, SIGNALLING_NAN, INT32_MIN)));
}

Test(atomics, a_block_is_one_critical_section) {
  expect_run(for_each_index("", "long *k", "@atomic { const long old = k[0]; k[0] = old + 1; k[1] += old; }"),
             VALUE(COUNT), OUT(long, COUNT, COUNT *(COUNT - 1L) / 2));
}

Test(atomics, a_statement_can_capture_the_old_value) {
  expect_run(for_each_index("", "long *k", "long ticket; @atomic ticket = k[0]++; @atomic k[1] += ticket;"),
             VALUE(COUNT), OUT(long, COUNT, COUNT *(COUNT - 1L) / 2));
}

Test(atomics, updates_and_critical_sections_exclude_each_other) {
  expect_run(
      for_each_index("void bump(int *p) { @atomic *p += 1; }", "int *k",
                     "@atomic k[0] += 1; atomicAdd(k, 1); bump(k); @atomic { k[0] += 1; bump(k + 1); }"),
      VALUE(COUNT), OUT(int, 4 * COUNT, COUNT));
}

Test(atomics, a_jump_out_of_a_critical_section_releases_it) {
  expect_run(for_each_index("int take(int *p) { @atomic { *p += 1; return 1; } }", "int *k",
                            "for (int t = 0; t < 3; ++t) @atomic { k[0] += 1; if (t == 0) continue; break; }"
                            "@atomic k[2] += take(k + 1);"),
             VALUE(COUNT), OUT(int, 2 * COUNT, COUNT, COUNT));
}

Test(atomics, a_value_from_a_critical_section_may_steer_a_loop) {
  expect_run(for_each_index("", "int *k",
                            "for (int t = 0; t < 3; ++t) {"
                            "  int way = 0; @atomic { k[0] += 1; way = t == 0 ? 4 : 2 + k[1]; }"
                            "  switch (way) { case 0: case 4: continue; } break; }"),
             VALUE(COUNT), OUT(int, 2 * COUNT, 0));
}

Test(atomics, shared_memory_can_be_a_target) {
  expect_run("@kernel void run(int n, int *total) {\n"
             "  for (int b = 0; b < n; ++b; @outer) {\n"
             "    @shared int bins[2];\n"
             "    for (int i = 0; i < 40; ++i; @inner) if (i < 2) bins[i] = 0;\n"
             "    for (int i = 0; i < 40; ++i; @inner) @atomic bins[i % 4 == 0] += 1;\n"
             "    for (int i = 0; i < 40; ++i; @inner) if (i < 2) @atomic total[i] += bins[i];\n"
             "  }\n"
             "}\n",
             VALUE(1000), OUT(int, 30000, 10000));
}

Test(atomics, a_helper_updates_whatever_memory_it_is_given) {
  expect_run("void count(int *p) { @atomic ++*p; }\n"
             "@kernel void run(int n, int *total) {\n"
             "  for (int b = 0; b < n; ++b; @outer) {\n"
             "    @shared int bins[2];\n"
             "    for (int i = 0; i < 64; ++i; @inner) if (i < 2) bins[i] = 0;\n"
             "    for (int i = 0; i < 64; ++i; @inner) {\n"
             "      int own = 0;\n"
             "      count(&own);\n"
             "      count(bins + i % 2);\n"
             "      count(total + own + i % 2);\n"
             "    }\n"
             "    for (int i = 0; i < 64; ++i; @inner) if (i < 2) @atomic *total += bins[i];\n"
             "  }\n"
             "}\n",
             VALUE(1000), OUT(int, 64000, 32000, 32000));
}

Test(atomics, built_ins_return_the_old_value) {
  expect_run(for_each_index("", "long *k, double *d",
                            "atomicAdd(k + 1, atomicAdd(k, 1)); atomicSub(d, 0.5); atomicMax(k + 2, i);"
                            "atomicMin(d + 1, -i); atomicOr(k + 3, 1 << i % 3);"
                            "if (atomicCAS(k + 4, 0, 9) == 0) atomicAdd(k + 5, 1);"
                            "if (atomicExch(k + 6, 7) == 0) atomicXor(k + 7, 5);"),
             VALUE(COUNT), OUT(long, COUNT, COUNT *(COUNT - 1L) / 2, COUNT - 1, 7, 9, 1, 7, 5),
             OUT(double, -COUNT / 2.0, 1 - COUNT));
}

Test(atomics, a_cpu_sums_into_a_misaligned_array) {
  for_each_device(device) {
    if (okl_device_describe(device).separate_memory) continue;
    okl_kernel *kernel =
        build_kernel(device, for_each_index("", "double *d", "@atomic d[i % 2] += 1;"), NULL);
    okl_memory *bytes, *shifted;
    double sums[2];
    assert_ok(okl_memory_new(device, 4 + sizeof sums, NULL, &bytes));
    assert_ok(okl_memory_slice(bytes, 4, sizeof sums, &shifted));
    assert_ok(okl_launch(kernel, COUNT, shifted));
    assert_ok(okl_memory_read(shifted, 0, OKL_ALL, sums));
    cr_expect_arr_eq(sums, LIST(double, COUNT / 2.0, COUNT / 2.0), sizeof sums);
    okl_memory_free(shifted);
    okl_memory_free(bytes);
    okl_kernel_free(kernel);
  }
}
