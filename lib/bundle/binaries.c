/* A bundle's binaries. */
#include "lib/bundle/binaries.h"

#include "lib/base/error.h"
#include "lib/bundle/source.h"
#include "lib/core/binary.h"

#include <stdio.h>
#include <stdlib.h>

okl_order okl_with_source(okl_order order, const okl_records *set, const char *digest, const char *path) {
  const okl_record *source = okl_find_record(set, OKL_SOURCE_RECORD, digest);
  order.input = (okl_input){*path ? path : NULL, okl_get(source, OKL_SOURCE_TEXT)};
  order.is_prepared = true;
  return order;
}

okl_status okl_check_mode(const okl_record *kernel, const okl_mode_entry *mode) {
  if (okl_fits_mode(kernel, mode)) return OKL_OK;
  return okl_fail(
      OKL_ERROR_UNSUPPORTED, "the bundle holds kernel '%s' for %s, and cannot rebuild it for %s: %s",
      okl_get(kernel, OKL_KERNEL_NAME), okl_get(kernel, OKL_KERNEL_MODE), mode->name,
      okl_says(kernel, OKL_KERNEL_LANGUAGE, "OKL")
          ? "its source depends on the mode, as through OKL_MODE, OCCA_USING_GPU or the property 'modes'"
          : "it is a native kernel");
}

/* ---- The vector unit, as numbers with blanks between them ---- */

static const char *print_vector(okl_arena *arena, okl_vector_unit unit) {
  return okl_format(arena, "%d %d %d %d %d %d %d", unit.bytes, unit.registers, unit.mask_registers,
                    unit.fast_gather, unit.always, unit.math_isa, unit.math_version);
}

static bool read_vector(const char *text, okl_vector_unit *out) {
  int numbers[7];
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i)
    numbers[i] = (int)strtol(text, (char **)&text, 10);
  *out = (okl_vector_unit){.bytes = numbers[0],
                           .registers = numbers[1],
                           .mask_registers = numbers[2],
                           .fast_gather = numbers[3],
                           .always = numbers[4],
                           .math_isa = (char)numbers[5],
                           .math_version = numbers[6]};
  return !out->bytes || ((out->bytes == 16 || out->bytes == 32 || out->bytes == 64) &&
                         (out->registers == 16 || out->registers == 32));
}

/* ---- Loading ---- */

static bool read_binary(const okl_record *record, const okl_mode_entry *mode, okl_binary *out) {
  okl_field bytes = record->fields[OKL_BINARY_BYTES];
  *out = (okl_binary){.bytes = {(char *)bytes.bytes, bytes.length},
                      .target = okl_get(record, OKL_BINARY_TARGET)};
  return okl_says(record, OKL_BINARY_MODE, mode->name) && okl_says(record, OKL_BINARY_ABI, OKL_ENTRY_ABI) &&
         okl_hash_parse(okl_get(record, OKL_BINARY_CODE), &out->code) &&
         read_vector(okl_get(record, OKL_BINARY_VECTOR), &out->vector);
}

static bool is_fault_of_binary(okl_status status) {
  return status == OKL_ERROR_UNSUPPORTED || status == OKL_ERROR_COMPILER || status == OKL_ERROR_DEVICE;
}

okl_status okl_load_from(okl_order order, okl_run binaries, okl_kernel **out) {
  okl_binary binary;
  order.binary = &binary;
  *out = NULL;
  okl_each (record, &binaries) {
    if (!read_binary(*record, order.mode, &binary)) continue;
    okl_status status = okl_build_kernel(order, out);
    if (!is_fault_of_binary(status)) return status;
  }
  return OKL_OK;
}

static okl_status explain_refusal(okl_order order, okl_run binaries) {
  char held[1024] = "none";
  size_t used = 0;
  okl_each (record, &binaries) {
    if (used >= sizeof held) break;
    used += (size_t)snprintf(held + used, sizeof held - used, "%s%s %s by libokl %s", used ? ", " : "",
                             okl_get(*record, OKL_BINARY_MODE), okl_get(*record, OKL_BINARY_TARGET),
                             okl_get(*record, OKL_BINARY_RELEASE));
  }
  return okl_fail(OKL_ERROR_COMPILER,
                  "the bundle has no binary of kernel '%s' that suits this %s device, these properties and "
                  "libokl %s (it has %s), and rebuilding it failed: %s",
                  order.name, order.mode->name, okl_version(), held, okl_error_message());
}

okl_status okl_load_or_rebuild(okl_order order, okl_run binaries, okl_kernel **out) {
  okl_status status = okl_load_from(order, binaries, out);
  if (status != OKL_OK || *out) return status;
  status = okl_build_kernel(order, out);
  return status == OKL_ERROR_COMPILER ? explain_refusal(order, binaries) : status;
}

/* ---- Compiling ---- */

static okl_status add_binary(okl_build *build, void *context) {
  okl_compile *compile = context;
  const okl_recipe *recipe = &build->recipe;
  okl_digest code = okl_digest_of_hash(recipe->code);
  okl_field fields[OKL_BINARY_FIELDS] = {
      [OKL_BINARY_NAME] = okl_field_of(compile->name),
      [OKL_BINARY_ESSENCE] = okl_field_of(compile->essence),
      [OKL_BINARY_MODE] = okl_field_of(build->order.mode->name),
      [OKL_BINARY_PREFERENCE] = okl_field_of(okl_format(&build->arena, "%03d", recipe->preference)),
      [OKL_BINARY_TARGET] = okl_field_of(recipe->target),
      [OKL_BINARY_RELEASE] = okl_field_of(okl_version()),
      [OKL_BINARY_ABI] = okl_field_of(OKL_ENTRY_ABI),
      [OKL_BINARY_CODE] = okl_field_of(code.digits),
      [OKL_BINARY_VECTOR] = okl_field_of(print_vector(&build->arena, build->request.vector)),
  };
  okl_binary binary;
  okl_status status = okl_show_messages(build);
  if (status == OKL_OK) status = okl_obtain_binary(build, &binary);
  if (status != OKL_OK) return status;
  fields[OKL_BINARY_BYTES] = (okl_field){binary.bytes.bytes, binary.bytes.length};
  status = okl_add_record(&compile->result, OKL_BINARY_RECORD, OKL_BINARY_FIELDS, fields, NULL);
  free(binary.bytes.bytes);
  return status;
}

static void run_compile(okl_task *task) {
  okl_compile *compile = (okl_compile *)task;
  compile->order.properties = compile->properties;
  compile->status = okl_run_build(compile->order, add_binary, compile);
  if (compile->status != OKL_OK) compile->message = strdup(okl_error_message());
}

static okl_status take_result(const okl_compile *compile, okl_records *set) {
  if (compile->status == OKL_OK) return okl_share_record(set, *compile->result.items);
  return compile->message ? okl_fail(compile->status, "%s", compile->message) : okl_fail_no_memory();
}

okl_status okl_run_compiles(okl_status status, okl_compile *compiles, size_t count, okl_records *set) {
  for (size_t i = 0; i < count && status == OKL_OK; ++i) {
    compiles[i].task.run = run_compile;
    okl_start_task(&compiles[i].task);
  }
  for (size_t i = count; i--;) okl_finish_task(&compiles[i].task);
  for (size_t i = 0; i < count; ++i) {
    if (status == OKL_OK) status = take_result(&compiles[i], set);
    okl_clear_records(&compiles[i].result);
    okl_json_free(compiles[i].properties);
    free(compiles[i].message);
  }
  free(compiles);
  return status;
}
