/* Chooses a build's compiler, instruction set, vector unit and flags. */
#include "lib/backends/cpu/cpu.h"

#include "lib/base/error.h"

/* Every flag that a CPU kernel is compiled with. A row has its spelling for `clang -cc1`, which the plug-in
 * takes, then for the commands clang and gcc. cc1 assumes no errno and no traps unless it is told. */
typedef const char *const flag_row[3];

/* Not -fno-trapping-math: it is Clang's default, and with it GCC 12 makes (double)(int)-0.5 a negative zero.
 */
#define COMMAND_FLAGS "-shared -fPIC -nostartfiles -fno-math-errno -fno-strict-aliasing "
#define LANGUAGE_FLAGS "-std=gnu11 -w"

static flag_row always = {"-mrelocation-model pic -pic-level 2 -relaxed-aliasing -fgnuc-version=4.2.1 "
                          "-nostdsysteminc -nobuiltininc "
                          "-disable-llvm-verifier -discard-value-names -ferror-limit 10 " LANGUAGE_FLAGS,
                          COMMAND_FLAGS "-fsigned-char -fno-stack-protector " LANGUAGE_FLAGS,
                          COMMAND_FLAGS
                          "-fsigned-char -fno-stack-protector -fno-semantic-interposition " LANGUAGE_FLAGS};
/* GCC 12 splits some `do` loops wrongly. */
static flag_row optimised = {"-O2 -vectorize-loops", "-O2", "-O3 -fno-split-loops"};
/* Lifetime markers put clean-ups on the vector form's gotos, which hide its loops' trip counts. */
static flag_row vector_form = {"-disable-lifetime-markers", "-Xclang -disable-lifetime-markers", ""};
static flag_row debug = {
    "-O0 -debug-info-kind=constructor -dwarf-version=4 -mframe-pointer=all -funwind-tables=2", "-O0 -g",
    "-O0 -g"};
static flag_row line_tables = {"-debug-info-kind=line-tables-only -dwarf-version=4 -funwind-tables=2", "-g1",
                               "-g1"};
static flag_row no_unrolling = {"-fno-unroll-loops", "-fno-unroll-loops", "-fno-unroll-loops"};
static flag_row exact_math = {"-ffp-contract=off", "-ffp-contract=off", "-ffp-contract=off"};
/* Infinities and NaNs keep their meaning, as under nvcc's --use_fast_math. */
#define FAST_FLAGS "-ffp-contract=fast -funsafe-math-optimizations"
static flag_row fast_math = {FAST_FLAGS " -fapprox-func -fno-signed-zeros -mreassociate -freciprocal-math",
                             FAST_FLAGS, FAST_FLAGS};
/* This also makes 512-bit vectors legal in functions that have none in their signature. */
static flag_row wide_vectors = {"-mprefer-vector-width=512", "-mprefer-vector-width=512",
                                "-mprefer-vector-width=512"};

/* The vector form needs only tidying, unrolling and hoisting. Its kernels run as fast after these passes as
 * after all of -O2's, which take three times as long. */
static const char vector_passes[] =
    "function(sroa,early-cse,simplifycfg),cgscc(inline),globaldce,"
    "function(sroa,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full)"
    ","
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
    "loop-unroll<O2;no-partial;runtime>,simplifycfg)";

enum { FIRST_GLIBC_WITH_NEON_MATH = 38 };

static void add_flags(okl_build *build, okl_cpu_target *target, flag_row row) {
  okl_split_words(&build->arena, row[target->compiler.toolchain], &target->flags);
}

/* `isa` is NULL for the host's own CPU, which the plug-in finds for itself. */
static void add_arch_flags(okl_build *build, okl_cpu_target *target, const okl_isa *isa) {
  okl_arena *arena = &build->arena;
  const char *arch = isa ? isa->arch : "native";
  if (target->compiler.toolchain != OKL_PLUGIN)
    okl_push(arena, &target->flags, okl_format(arena, "-march=%s", arch));
  else if (isa && isa == okl_isa_named("neon"))
    okl_split_words(arena, "-target-feature +neon", &target->flags);
  else if (isa) okl_split_words(arena, okl_format(arena, "-target-cpu %s", arch), &target->flags);
  if (!isa) isa = okl_describe_host()->isa;
  if (isa && isa->unit.bytes == 64) add_flags(build, target, wide_vectors);
}

static void choose_flags(okl_build *build, okl_cpu_target *target, const okl_isa *isa) {
  add_flags(build, target, always);
  add_flags(build, target, build->debug ? debug : optimised);
  bool is_vector_form = build->request.vector.bytes;
  if (is_vector_form) add_flags(build, target, vector_form);
  target->passes = build->debug ? "default<O0>" : is_vector_form ? vector_passes : "default<O2>";
  add_flags(build, target, build->request.fast_math ? fast_math : exact_math);
  if (build->flags.line_tables && !build->debug) add_flags(build, target, line_tables);
  if (build->flags.no_unrolling) add_flags(build, target, no_unrolling);
  add_arch_flags(build, target, isa);
}

/* *out is NULL for "native". */
static okl_status read_isa(okl_build *build, const char *path, const okl_isa **out) {
  const char *name = okl_property_string(build, path, "native");
  if ((*out = okl_isa_named(name)) || strcasecmp(name, "native") == 0) return OKL_OK;
  return okl_fail(OKL_ERROR_PROPERTY,
                  "the property '%s' must be native, avx512, avx2, sse2 or neon, not '%s'", path, name);
}

okl_status okl_choose_isa(okl_build *build, const okl_isa **out) {
  okl_status status = read_isa(build, "okl/cpu", out);
  if (status != OKL_OK) return status;
  if (*out && build->order.device && !okl_host_runs(*out))
    return okl_fail(OKL_ERROR_PROPERTY, "the property 'okl/cpu' is '%s', which this machine cannot run",
                    (*out)->name);
  const okl_isa *habit = build->flags.arch ? okl_isa_of_arch(build->flags.arch) : NULL;
  bool is_limit = habit && habit != okl_describe_host()->isa && okl_host_runs(habit);
  if (is_limit && !build->is_native && !okl_json_find(build->properties, "okl/cpu")) *out = habit;
  const okl_isa *supplied = build->order.binary ? okl_isa_named(build->order.binary->target) : NULL;
  if (!*out && supplied && okl_host_runs(supplied)) *out = supplied;
  return OKL_OK;
}

/* The unit of `shape`, with only the vector math that code compiled for `isa` can call. */
static okl_vector_unit describe_unit(const okl_isa *shape, const okl_isa *isa) {
  const okl_host *host = okl_describe_host();
  const okl_isa *neon = okl_isa_named("neon");
  okl_vector_unit unit = shape->unit;
  unit.fast_gather = host->fast_gather && unit.mask_registers;
  unit.math_version = host->glibc_version;
  bool callable = isa && (shape == neon) == (isa == neon) && unit.bytes <= isa->unit.bytes;
  if (!callable || (shape == neon && host->glibc_version < FIRST_GLIBC_WITH_NEON_MATH)) unit.math_isa = 0;
  return unit;
}

static okl_status choose_compiler(okl_build *build, okl_cpu_compiler *out) {
  if (build->order.binary) return OKL_OK;
  const char *name = okl_property_string(build, "okl/compiler", NULL);
  if (name) return okl_find_external_compiler(build, name, out);
  if (!build->order.is_listing)
    return okl_find_plugin(out) ? OKL_OK : okl_find_external_compiler(build, NULL, out);
  out->takes_vectors = true; /* A listing is the same whatever is installed. */
  return OKL_OK;
}

/* `shape` is NULL for that of the instruction set which the code runs on. */
static void choose_vector_unit(okl_build *build, const okl_cpu_target *target, const okl_isa *shape) {
  const okl_isa *running = target->isa ? target->isa : okl_describe_host()->isa;
  if (!shape) shape = running;
  bool vectorizes = okl_property_flag(build, "okl/vectorize", !build->debug) && !build->request.check.is_on;
  if (vectorizes && target->compiler.takes_vectors && shape)
    build->request.vector = describe_unit(shape, running);
  okl_vector_unit *unit = &build->request.vector;
  unit->always = okl_property_flag(build, "okl/vectorize_always", false);
  unit->fast_gather |= unit->always && unit->mask_registers;
  if (build->order.binary && vectorizes) *unit = build->order.binary->vector;
}

okl_status okl_cpu_choose_target(okl_build *build) {
  okl_cpu_target *target = okl_arena_new(&build->arena, okl_cpu_target);
  const okl_isa *isa, *shape;
  okl_status status = okl_choose_isa(build, &isa);
  if (status == OKL_OK) status = read_isa(build, "okl/vector_shape", &shape);
  if (status == OKL_OK) status = choose_compiler(build, &target->compiler);
  if (status != OKL_OK) return status;
  const okl_isa *neon = okl_isa_named("neon");
  if (isa && target->compiler.path && target->compiler.toolchain == OKL_PLUGIN &&
      (isa == neon) != okl_host_runs(neon))
    return okl_fail(OKL_ERROR_PROPERTY,
                    "the built-in Clang compiles only for this machine's own family of CPUs, "
                    "not for %s; OKL_COMPILER may name a cross-compiler",
                    isa->name);
  target->native = !isa;
  target->isa = isa;
  build->target = target;

  choose_vector_unit(build, target, shape);
  choose_flags(build, target, isa);
  return build->status;
}
