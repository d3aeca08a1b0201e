/* The instruction sets that we generate code for, and which of them this machine runs. */
#include "lib/backends/cpu/cpu.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>

enum { SSE2, AVX2, AVX512, NEON, ISA_COUNT };

static const okl_isa isas[ISA_COUNT] = {
    [SSE2] = {"sse2", "x86-64", {.bytes = 16, .registers = 16, .math_isa = 'b'}},
    [AVX2] = {"avx2", "x86-64-v3", {.bytes = 32, .registers = 16, .math_isa = 'd'}},
    [AVX512] = {"avx512",
                "x86-64-v4",
                {.bytes = 64, .registers = 32, .mask_registers = true, .math_isa = 'e'}},
    [NEON] = {"neon", "armv8-a", {.bytes = 16, .registers = 32, .math_isa = 'n'}},
};

/* The values of -march that stop short of AVX-512, and so can be a limit. */
static const struct {
  const char *arch;
  int isa;
} arches[] = {
    {"x86-64", SSE2},    {"x86-64-v2", SSE2},   {"nocona", SSE2},    {"core2", SSE2},
    {"nehalem", SSE2},   {"sandybridge", SSE2}, {"ivybridge", SSE2}, {"x86-64-v3", AVX2},
    {"core-avx2", AVX2}, {"haswell", AVX2},     {"broadwell", AVX2}, {"skylake", AVX2},
    {"alderlake", AVX2}, {"znver1", AVX2},      {"znver2", AVX2},    {"znver3", AVX2},
};

static okl_host host;

#if defined(__x86_64__)
#include <cpuid.h>

typedef struct leaf {
  unsigned a, b, c, d;
} leaf;

static leaf read_leaf(unsigned number, unsigned part) {
  leaf words;
  __cpuid_count(number, part, words.a, words.b, words.c, words.d);
  return words;
}

static bool has_all(unsigned word, unsigned bits) { return (word & bits) == bits; }

/* In a virtual machine a cpuid can take tens of microseconds, so a CPU device does this as it opens. */
static void read_cpu(void) {
  enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
  leaf basic = read_leaf(1, 0), extended = read_leaf(0x80000001, 0);
  leaf wide = read_leaf(0, 0).a >= 7 ? read_leaf(7, 0) : (leaf){0};
  unsigned newest = wide.a >= 1 ? read_leaf(7, 1).a : 0, saved = 0;
  if (basic.c & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");

  bool avx2 = has_all(saved, SAVES_YMM) && (basic.c & bit_FMA) && has_all(wide.b, bit_AVX2 | bit_BMI2);
  bool avx512 = avx2 && has_all(saved, SAVES_ZMM) &&
                has_all(wide.b, bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ);
  bool is_amd = extended.c & bit_SSE4a;
  host.isa = &isas[avx512 ? AVX512 : avx2 ? AVX2 : SSE2];
  host.fast_gather = avx512 && !is_amd;
  /* The model and the features; not the registers that differ from core to core. */
  const uint64_t identity[] = {basic.a, basic.c, saved, wide.b, wide.c, wide.d, newest, extended.c};
  memcpy(host.identity, identity, sizeof identity);
}
#else
#include <sys/auxv.h>

static void read_cpu(void) {
#if defined(__aarch64__)
  host.isa = &isas[NEON];
  if (getauxval(AT_HWCAP) & HWCAP_CPUID) __asm__("mrs %0, midr_el1" : "=r"(host.identity[2]));
#endif
  host.identity[0] = getauxval(AT_HWCAP);
  host.identity[1] = getauxval(AT_HWCAP2);
}
#endif

static void read_host(void) {
  read_cpu();
  host.glibc_version = (int)strtol(strchr(gnu_get_libc_version(), '.') + 1, NULL, 10);
}

const okl_host *okl_describe_host(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_host);
  return &host;
}

bool okl_host_runs(const okl_isa *isa) {
  const okl_isa *best = okl_describe_host()->isa;
  return isa == best || (best && best != &isas[NEON] && isa < best);
}

const okl_isa *okl_isa_named(const char *name) {
  for (int i = 0; i < ISA_COUNT; ++i)
    if (strcasecmp(name, isas[i].name) == 0) return &isas[i];
  return NULL;
}

const okl_isa *okl_isa_of_arch(const char *arch) {
  for (size_t i = 0; i < sizeof arches / sizeof *arches; ++i)
    if (strcmp(arch, arches[i].arch) == 0) return &isas[arches[i].isa];
  return NULL;
}
