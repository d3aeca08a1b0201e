/* One compilation from start to end: its memory, its stack, and the passes in their order. */
#include "okl/compiler.h"
#include "okl/emit/check/check.h"
#include "okl/emit/cpu/cpu.h"
#include "okl/emit/gpu/gpu.h"
#include "okl/front/parse.h"
#include "okl/memo.h"
#include "okl/passes/passes.h"
#include "okl/passes/placement.h"

#include <pthread.h>
#include <stdlib.h>

/* Room for the deepest recursion over a tree of OKL_MAX_HEIGHT, even with a sanitiser's larger frames. Only
 * the pages that get used cost anything. */
enum { STACK_BYTES_PER_LEVEL = 4096, LARGE_STACK_BYTES = OKL_MAX_HEIGHT * STACK_BYTES_PER_LEVEL };

typedef struct compilation {
  okl_translation result; /* First, so that the result leads back here. */
  okl_arena kept;
  const okl_request *request; /* These two last only while it runs. */
  bool large_stack;
  int escape; /* Why it ended early, or 0. */
} compilation;

static const okl_translation out_of_memory = {.outcome = OKL_OUT_OF_MEMORY,
                                              .messages = "error: out of memory while translating\n"};

/* ---- The passes. Each runs on all of the program, and only if those before it found no error. ---- */

typedef struct pass {
  void (*on_function)(okl_unit *unit, okl_symbol *function); /* One of the three is set. */
  void (*on_kernel)(okl_unit *unit, okl_lowered_kernel *kernel);
  void (*on_nest)(okl_unit *unit, okl_nest *nest);
} pass;

static const pass passes[] = {
    {.on_function = okl_lower_references}, {.on_function = okl_normalize_atomics},
    {.on_function = okl_contract},         {.on_kernel = okl_specialize},
    {.on_function = okl_lower_loops},      {.on_kernel = okl_find_nests},
    {.on_nest = okl_lower_collectives},    {.on_function = okl_refuse_stray_collectives},
    {.on_nest = okl_split_at_barriers},    {.on_nest = okl_place_variables},
    {.on_nest = okl_lower_matrix_loops},   {.on_kernel = okl_lower_reductions},
    {.on_nest = okl_size_shared_arrays},   {.on_nest = okl_choose_gpu_lanes},
    {.on_kernel = okl_plan_launches},
};

static void run_pass(okl_unit *unit, const pass *step, okl_program *program) {
  okl_each (symbol, &program->symbols)
    if (step->on_function && (*symbol)->storage == OKL_STORAGE_FUNCTION) step->on_function(unit, *symbol);
  okl_each (kernel, &program->kernels) {
    if (step->on_function) step->on_function(unit, (*kernel)->function);
    else if (step->on_kernel) step->on_kernel(unit, *kernel);
    else
      okl_each (nest, &(*kernel)->nests) step->on_nest(unit, *nest);
  }
}

/* Leaves only the host code of the kernels, and what that reaches. */
static void drop_device_code(okl_unit *unit, const okl_file *file, okl_program *program) {
  okl_each (kernel, &program->kernels)
    okl_each (nest, &(*kernel)->nests) (*nest)->block->first_child = NULL;
  program->symbols = okl_select_kernels(unit, file)->symbols;
}

static okl_text emit(okl_unit *unit, const okl_file *file, okl_program *program, okl_text *explanation) {
  const okl_request *request = unit->request;
  if (request->check.is_on) return okl_emit_checked(unit, program, explanation);
  if (request->launcher) drop_device_code(unit, file, program);
  return okl_is_cpu_mode(request->mode) || request->launcher ? okl_emit_cpu(unit, program, explanation)
                                                             : okl_emit_gpu(unit, program);
}

/* A message has a place, which the tokens do not tell, so a source that comes with one is not kept. */
static okl_text emit_or_recall(okl_unit *unit, okl_tokens tokens, const okl_file *file, okl_program *program,
                               okl_text *explanation) {
  okl_text source;
  bool uses_memo = okl_wants_memo(unit, program);
  if (uses_memo && okl_recall_source(unit, tokens, program, &source)) return source;
  int said = unit->messages.length;
  source = emit(unit, file, program, unit->request->explain ? explanation : NULL);
  if (uses_memo && unit->messages.length == said) okl_keep_source(unit, program, &source);
  return source;
}

/* ---- The result ---- */

static const char *keep(okl_unit *unit, const okl_text *text) {
  return okl_arena_copy(unit->kept, text->bytes, (size_t)text->length);
}

static void keep_signatures(okl_unit *unit, const okl_program *program, okl_translation *result) {
  okl_signature *signatures = okl_arena_array(unit->kept, okl_signature, program->kernels.count);
  for (int i = 0; i < program->kernels.count; ++i) signatures[i] = *program->kernels.items[i]->signature;
  result->kernels = signatures;
  result->kernel_count = program->kernels.count;
}

static bool has_variants(const okl_request *request, const okl_signature *kernel) {
  if (!request->kernel || request->special_values) return false;
  for (int i = 0; i < kernel->parameter_count; ++i)
    if (kernel->parameters[i].is_specialized) return true;
  return false;
}

static okl_outcome preprocess(okl_unit *unit, okl_translation *result) {
  okl_tokens tokens = okl_preprocess(unit);
  if (unit->error_count) return OKL_BAD_SOURCE;
  okl_text source = okl_print_tokens(unit, tokens);
  result->source = keep(unit, &source);
  result->source_length = (size_t)source.length;
  result->unfit_modes = unit->unfit_modes;
  return OKL_TRANSLATED;
}

static okl_outcome translate(okl_unit *unit, okl_translation *result) {
  if (unit->request->preprocess_only) return preprocess(unit, result);
  okl_tokens tokens = okl_preprocess(unit);
  const okl_file *file = okl_parse(unit, tokens);
  if (!unit->error_count) okl_check_placement(unit, file);
  if (unit->error_count) return OKL_BAD_SOURCE;
  okl_program *program = okl_select_kernels(unit, file);
  if (!program) return OKL_NO_SUCH_KERNEL;
  for (size_t i = 0; i < sizeof passes / sizeof *passes; ++i) {
    run_pass(unit, &passes[i], program);
    if (unit->error_count) return OKL_BAD_SOURCE;
  }
  okl_text explanation = {.arena = &unit->arena};
  okl_text source = emit_or_recall(unit, tokens, file, program, &explanation);
  if (unit->error_count) return OKL_BAD_SOURCE;

  result->source = keep(unit, &source);
  result->source_length = (size_t)source.length;
  result->explanation = keep(unit, &explanation);
  result->calls_unknown_code = unit->calls_unknown_code;
  keep_signatures(unit, program, result);
  if (has_variants(unit->request, result->kernels)) {
    okl_text text = okl_print_tokens(unit, tokens);
    result->variant_source = keep(unit, &text);
  }
  return OKL_TRANSLATED;
}

/* Returns 0, or the escape that left it without a result. What changes lives outside this frame, and so
 * keeps its value across a jump. */
static int catch_escapes(okl_unit *unit, okl_translation *result) {
  switch (setjmp(*unit->arena.escape)) {
  case 0: result->outcome = translate(unit, result); break;
  case OKL_ESCAPE_STOPPED: result->outcome = OKL_BAD_SOURCE; break;
  case OKL_ESCAPE_NEEDS_STACK: return OKL_ESCAPE_NEEDS_STACK;
  default: return OKL_ESCAPE_NO_MEMORY;
  }
  result->messages = keep(unit, &unit->messages);
  return 0;
}

static void *attempt(void *context) {
  compilation *job = context;
  jmp_buf escape;
  okl_unit unit = {.arena = {.escape = &escape},
                   .kept = &job->kept,
                   .request = job->request,
                   .large_stack = job->large_stack,
                   .messages = {.arena = &unit.arena}};
  job->kept.escape = &escape;
  job->escape = catch_escapes(&unit, &job->result);
  job->kept.escape = NULL;
  okl_arena_free(&unit.arena);
  if (job->escape) okl_arena_free(&job->kept);
  return NULL;
}

/* Leaves job->escape set if no thread can be started. */
static void attempt_on_large_stack(compilation *job) {
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) != 0) return;
  job->large_stack = true;
  if (pthread_attr_setstacksize(&attributes, LARGE_STACK_BYTES) == 0 &&
      pthread_create(&thread, &attributes, attempt, job) == 0)
    pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

const okl_translation *okl_translate(const okl_request *request) {
  compilation *job = malloc(sizeof *job);
  if (!job) return &out_of_memory;
  *job = (compilation){.request = request};
  attempt(job);
  if (job->escape == OKL_ESCAPE_NEEDS_STACK) attempt_on_large_stack(job);
  if (!job->escape) return &job->result;
  free(job);
  return &out_of_memory;
}

void okl_translation_free(const okl_translation *translation) {
  if (!translation || translation == &out_of_memory) return;
  compilation *job = (compilation *)translation;
  okl_arena_free(&job->kept);
  free(job);
}
