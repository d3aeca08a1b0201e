/* translation: how the translator's time grows with the length of a kernel's body. */
#include "bench/timing.h"

enum { ROUNDS = 5, VARIABLES = 8 };

/* A body of arithmetic, branches, short loops and memory accesses, one statement to a line. */
static char *kernel_of(int lines) {
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out) err(1, "open_memstream");
  fputs("@kernel void run(const int n, const double *x, double *y) {\n"
        "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner)) {\n",
        out);
  for (int v = 0; v < VARIABLES; ++v) fprintf(out, "    double v%d = x[i + %d];\n", v, v);
  for (int line = 0; line < lines; ++line) {
    int a = line % VARIABLES, b = (line + 3) % VARIABLES;
    if (line % 10 == 0) fprintf(out, "    if (v%d > %d) v%d = sqrt(v%d);\n", a, line, b, a);
    else if (line % 50 == 1) fprintf(out, "    for (int k = 0; k < 3; ++k) v%d += x[k] * v%d;\n", a, b);
    else if (line % 10 == 2) fprintf(out, "    y[%d * n + i] = v%d;\n", line, a);
    else fprintf(out, "    v%d = v%d * %d.5 - v%d;\n", a, b, line, a);
  }
  fputs("  }\n}\n", out);
  if (fclose(out) != 0) err(1, "fclose");
  return text;
}

static double seconds_to_translate(const char *mode, bool vectorize, const char *text) {
  okl_json *properties;
  check(okl_json_new(OKL_JSON_OBJECT, &properties));
  check(okl_json_set_boolean(properties, "okl/vectorize", vectorize));
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    okl_listing *listing;
    double start = now();
    check(okl_listing_new(mode, (okl_input){.text = text}, "run", properties, &listing));
    times[round] = now() - start;
    okl_listing_free(listing);
  }
  okl_json_free(properties);
  return median(times, ROUNDS);
}

int main(void) {
  printf("%8s %14s %14s %14s   (ms, median of %d)\n", "lines", "lane by lane", "vector", "CUDA", ROUNDS);
  for (int lines = 100; lines <= 100000; lines *= 10) {
    char *text = kernel_of(lines);
    printf("%8d %14.2f %14.2f %14.2f\n", lines, 1e3 * seconds_to_translate("OpenMP", false, text),
           1e3 * seconds_to_translate("OpenMP", true, text), 1e3 * seconds_to_translate("CUDA", false, text));
    free(text);
  }
}
