/* Prints the parts of OKL that all fused kernels share. It reads only what is in a kernel's structure. */
#include "lib/array/fusion/fusion.h"
#include "lib/array/operations.h"

/* ---- Helpers ---- */

static bool has_word(const char *text, const char *word) {
  for (const char *at = text; *at;) {
    okl_word found = okl_identifier_at(at);
    if (found.length && okl_word_is(found, word)) return true;
    at += found.length ? found.length : 1;
  }
  return false;
}

static void write_map(FILE *source, const okl_fusion *fusion, int index) {
  const okl_expr *map = fusion->constants[index];
  bool is_new = *map->code->preamble;
  for (int i = 0; is_new && i < index; ++i)
    is_new = fusion->constants[i]->kind != OKL_EXPR_MAP ||
             strcmp(fusion->constants[i]->code->preamble, map->code->preamble) != 0;
  if (is_new) fprintf(source, "#line 1 \"preamble\"\n%s\n\n", map->code->preamble);
  fprintf(source, "#line 1 \"map\"\n%s array_map%d(", okl_working_type(map->dtype), index);
  const char *name = map->code->names;
  for (int i = 0; i < map->count; ++i, name += strlen(name) + 1)
    fprintf(source, "%s%s %s", i ? ", " : "", okl_working_type(map->inputs[i]->dtype), name);
  fprintf(source, ") {%s\n#line 1 \"map\"\n%s\n\n;}\n#line 1 \"fused\"\n",
          has_word(map->code->body, "return") ? "" : " return", map->code->body);
}

static const char *helpers_of(const okl_fused_step *step) {
  return step->kind == OKL_EXPR_OPERATION ? okl_operations[step->detail].helpers : NULL;
}

/* The device's macros serve the user's text, and may have the names of our variables. */
static void undefine_macros(FILE *source, const okl_device *device) {
  okl_json *properties;
  if (okl_device_layer(device, "kernel", NULL, &properties) != OKL_OK) return; /* The build will fail too. */
  const okl_json *defines = okl_json_find(properties, "defines");
  for (const okl_json *macro = okl_json_at(defines, 0); macro; macro = okl_json_next(macro)) {
    okl_word name = okl_identifier_at(okl_json_key(macro) ? okl_json_key(macro) : "");
    if (name.length) fprintf(source, "#undef %.*s\n", name.length, name.text);
  }
  okl_json_free(properties);
}

bool okl_has_map(const okl_fusion *fusion) {
  for (int i = 0; i < fusion->constant_count; ++i)
    if (fusion->constants[i]->kind == OKL_EXPR_MAP) return true;
  return false;
}

void okl_write_helpers(FILE *source, const okl_fusion *fusion) {
  for (int i = 0; i < fusion->constant_count; ++i)
    if (fusion->constants[i]->kind == OKL_EXPR_MAP) write_map(source, fusion, i);
  if (okl_has_map(fusion)) undefine_macros(source, fusion->device);
  for (const okl_fused_step *step = fusion->steps; step < fusion->steps + fusion->form.steps; ++step) {
    const okl_fused_step *first = fusion->steps;
    while (helpers_of(step) && helpers_of(first) != helpers_of(step)) ++first;
    if (helpers_of(step) && first == step) fputs(helpers_of(step), source);
  }
}

/* ---- The kernel ---- */

static void write_parameter(FILE *source, const okl_fusion *fusion, const okl_fused_parameter *parameter) {
  int index = parameter->index;
  switch (parameter->role) {
  case OKL_SIZE: fprintf(source, "const long n%d", parameter->loop); break;
  case OKL_OFFSET: fprintf(source, "const long o%d", index); break;
  case OKL_STRIDE: fprintf(source, "const long s%d_%d", index, parameter->loop); break;
  case OKL_NAMED: fputs(parameter->declaration, source); break;
  case OKL_NUMBER_GIVEN:
    fprintf(source, "const %s c%d", okl_dtype_name(fusion->constants[index]->dtype), index);
    break;
  case OKL_POINTER:
    fprintf(source, "%s%s *p%d",
            index                   ? "const "
            : fusion->form.is_apart ? "@restrict "
                                    : "",
            okl_dtype_name(fusion->accesses[index].dtype), index);
  }
}

void okl_write_head(FILE *source, const okl_fusion *fusion) {
  fprintf(source, "@kernel void %s(", fusion->form.name);
  for (int i = 0; i < fusion->argument_count; ++i) {
    fputs(i ? ", " : "", source);
    write_parameter(source, fusion, &fusion->parameters[i]);
  }
  fputs(") {\n", source);
}

static void write_offset(FILE *source, const okl_fusion *fusion, int access) {
  fprintf(source, fusion->form.has_offsets ? "o%d" : "0", access);
  for (int loop = fusion->form.loops; loop-- > 0;) {
    int stride = fusion->patterns[access].strides[loop];
    if (stride >= OKL_STRIDE_OF) fprintf(source, " + i%d * s%d_%d", loop, stride - OKL_STRIDE_OF, loop);
    else if (stride - 1 > 1) fprintf(source, " + i%d * %d", loop, stride - 1);
    else if (stride - 1 != 0) fprintf(source, " %c i%d", stride - 1 < 0 ? '-' : '+', loop);
  }
}

void okl_write_access(FILE *source, const okl_fusion *fusion, int access) {
  bool is_stored = fusion->accesses[access].store;
  fprintf(source, is_stored ? "p%d[" : "(", fusion->patterns[access].pointer);
  write_offset(source, fusion, access);
  fputc(is_stored ? ']' : ')', source);
}

static void write_value(FILE *source, const okl_fusion *fusion, int index, uint64_t tiled) {
  const okl_fused_step *step = &fusion->steps[index];
  char names[3][8];
  int inputs[] = {step->a, step->b, step->c}, detail = step->detail;
  for (int i = 0; i < 3; ++i) snprintf(names[i], sizeof names[i], "v%d", inputs[i]);
  switch (step->kind) {
  case OKL_EXPR_OPERATION:
    okl_write_operation(source, detail, fusion->steps[inputs[detail == OKL_OP_WHERE]].dtype,
                        (const char *[]){names[0], names[1], names[2]});
    break;
  case OKL_EXPR_CAST: okl_write_cast(source, step->dtype, fusion->steps[inputs[0]].dtype, names[0]); break;
  case OKL_EXPR_NUMBER:
    if (inputs[0]) okl_write_literal(source, &fusion->constants[detail]->number);
    else fprintf(source, "c%d", detail);
    break;
  case OKL_EXPR_MAP:
    fprintf(source, "array_map%d(", detail);
    for (int i = fusion->constants[detail]->count; i > 0; --i)
      fprintf(source, "v%d%s", index - i, i > 1 ? ", " : "");
    fputc(')', source);
    break;
  case OKL_EXPR_LOOKUP:
    fprintf(source, "p%d[%s + ", fusion->patterns[detail].pointer, names[0]);
    write_offset(source, fusion, detail);
    fputc(']', source);
    break;
  default:
    if (detail < 64 && tiled >> detail & 1) fprintf(source, "tile%d[t1][t0]", detail);
    else okl_write_access(source, fusion, detail);
  }
}

/* Each step has a variable, so no product is fused with a sum. */
void okl_write_steps(FILE *source, const okl_fusion *fusion, uint64_t tiled) {
  for (int i = 0; i < fusion->form.steps; ++i) {
    okl_dtype dtype = fusion->steps[i].dtype;
    fprintf(source, "const %s v%d = (%s)(", okl_working_type(dtype), i, okl_dtype_name(dtype));
    write_value(source, fusion, i, tiled);
    fputs(");\n", source);
  }
}

void okl_write_count(FILE *source, unsigned loops) {
  fputs(loops ? "" : "1", source);
  for (; loops; loops &= loops - 1)
    fprintf(source, "n%d%s", __builtin_ctz(loops), loops & (loops - 1) ? " * " : "");
}

void okl_write_indices(FILE *source, unsigned loops, const char *flat) {
  for (unsigned left = loops; left; left &= left - 1) {
    int loop = __builtin_ctz(left);
    fprintf(source, "const long i%d = %s", loop, flat);
    for (unsigned faster = loops & ~left; faster; faster &= faster - 1)
      fprintf(source, " / n%d", __builtin_ctz(faster));
    fprintf(source, left & (left - 1) ? " %% n%d;\n" : ";\n", loop);
  }
}
