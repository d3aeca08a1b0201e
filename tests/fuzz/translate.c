/* A libFuzzer target: any bytes give a translation or a message, in both CPU forms and for a GPU. */
#include "okl/compiler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The only header is the input itself, so the fuzzer reads no file. */
static int read_self(void *context, const char *name, const char *includer, okl_included *out) {
  (void)includer;
  const okl_request *request = context;
  if (strcmp(name, request->path) != 0) return ENOENT;
  *out = (okl_included){request->path, request->text, request->length};
  return 0;
}

static bool translates(const okl_request *request) {
  const okl_translation *translation = okl_translate(request);
  bool translated = translation->outcome == OKL_TRANSLATED;
  if (translated && strlen(translation->source) != translation->source_length) abort();
  if (translation->outcome == OKL_BAD_SOURCE && !strstr(translation->messages, "error: ")) abort();
  okl_translation_free(translation);
  return translated;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  okl_request request = {.path = "self",
                         .text = (const char *)bytes,
                         .length = length,
                         .read_include = read_self,
                         .reader_context = &request,
                         .mode = OKL_MODE_OPENMP,
                         .skip_validation = true,
                         .standalone = true};
  if (!translates(&request)) return 0;

  static const okl_vector_unit avx512 = {.bytes = 64,
                                         .registers = 32,
                                         .mask_registers = true,
                                         .fast_gather = true,
                                         .always = true,
                                         .math_isa = 'e',
                                         .math_version = 36};
  static const okl_vector_unit neon = {.bytes = 16, .registers = 32};
  request.vector = length % 2 ? avx512 : neon;
  request.standalone = false;
  request.explain = true;
  translates(&request);

  request.mode = length / 2 % 2 ? OKL_MODE_CUDA : OKL_MODE_OPENCL;
  request.vector = (okl_vector_unit){0};
  translates(&request);
  return 0;
}
