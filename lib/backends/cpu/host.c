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
#include <sys/platform/x86.h>

/* From what glibc noted at start-up: each cpuid of our own would cost tens of microseconds in a VM. */
static void read_cpu(void) {
  bool avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(BMI2);
  bool avx512 = avx2 && CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512VL) &&
                CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ);
  bool is_amd = CPU_FEATURE_PRESENT(SSE4A);
  host.isa = &isas[avx512 ? AVX512 : avx2 ? AVX2 : SSE2];
  host.fast_gather = avx512 && !is_amd;

  /* The model and the features; not the registers that differ from core to core. */
  static const struct {
    unsigned leaf, index;
  } words[] = {
      {CPUID_INDEX_1, cpuid_register_index_eax},       {CPUID_INDEX_1, cpuid_register_index_ecx},
      {CPUID_INDEX_1, cpuid_register_index_edx},       {CPUID_INDEX_7, cpuid_register_index_ebx},
      {CPUID_INDEX_7, cpuid_register_index_ecx},       {CPUID_INDEX_7, cpuid_register_index_edx},
      {CPUID_INDEX_7_ECX_1, cpuid_register_index_eax}, {CPUID_INDEX_80000001, cpuid_register_index_ecx}};
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i) {
    const struct cpuid_feature *leaf = __x86_get_cpuid_feature_leaf(words[i].leaf);
    host.identity[i] = (uint64_t)leaf->cpuid_array[words[i].index] << 32 | leaf->active_array[words[i].index];
  }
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
