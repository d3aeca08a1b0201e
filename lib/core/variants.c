/* A kernel's variants, in a hash table that only gains entries. No thread waits for another here: two that
 * meet new values at once both build them, which the cache makes one compile, and one result is dropped. */
#include "lib/core/variants.h"

#include "lib/base/error.h"

#include <stdlib.h>

enum { DEFAULT_LIMIT = 16, HIGHEST_LIMIT = 4096 };

typedef struct variant {
  okl_kernel *kernel; /* NULL if it could not be built. */
  okl_value values[];
} variant;

typedef struct special_parameter {
  int position;
  uint64_t mask; /* Of the bits of an okl_value that its type uses. */
} special_parameter;

struct okl_variants {
  _Atomic(variant *) first;  /* Most kernels meet one value, which so waits for no hash. */
  _Atomic(variant *) *slots; /* Over half stay empty. */
  int slot_bits;
  atomic_int room; /* For how many more. */
  int parameter_count;
  special_parameter parameters[];
};

static okl_status read_limit(okl_build *build, int *out) {
  const okl_json *value = okl_json_find(build->properties, "okl/max_variants");
  /* A supplied binary is there so that nothing compiles. */
  double limit = !value ? (build->order.binary ? 0 : DEFAULT_LIMIT) : okl_json_real(value, -1);
  if (!(limit >= 0 && limit <= HIGHEST_LIMIT) || limit != (int)limit)
    return okl_fail(OKL_ERROR_PROPERTY, "the property 'okl/max_variants' must be a whole number from 0 to %d",
                    HIGHEST_LIMIT);
  *out = (int)limit;
  return OKL_OK;
}

okl_status okl_variants_new(okl_build *build, okl_variants **out) {
  *out = NULL;
  if (!build->translation || !build->translation->variant_source) return OKL_OK;
  int limit = 0;
  okl_status status = read_limit(build, &limit);
  if (status != OKL_OK || !limit) return status;

  const okl_signature *signature = build->translation->kernels;
  int slot_bits = 34 - __builtin_clz((unsigned)limit);
  okl_variants *table =
      malloc(sizeof *table + (size_t)signature->parameter_count * sizeof *table->parameters);
  _Atomic(variant *) *slots = calloc((size_t)1 << slot_bits, sizeof *slots);
  if (!table || !slots) {
    free(table);
    free((void *)slots);
    return okl_fail_no_memory();
  }
  *table = (okl_variants){.slots = slots, .slot_bits = slot_bits, .room = limit};
  for (int i = 0; i < signature->parameter_count; ++i)
    if (signature->parameters[i].is_specialized)
      table->parameters[table->parameter_count++] =
          (special_parameter){i, signature->parameters[i].scalar == OKL_F32 ? UINT32_MAX : UINT64_MAX};
  *out = table;
  return OKL_OK;
}

static void free_variant(variant *entry) {
  if (entry) okl_kernel_free(entry->kernel);
  free(entry);
}

void okl_variants_free(okl_variants *variants) {
  if (!variants) return;
  for (size_t i = 0; i < (size_t)1 << variants->slot_bits; ++i) free_variant(variants->slots[i]);
  free((void *)variants->slots);
  free(variants);
}

static uint64_t value_at(const okl_variants *table, const okl_value *arguments, int i) {
  return arguments[table->parameters[i].position].u & table->parameters[i].mask;
}

static bool is_for(const okl_variants *table, const variant *entry, const okl_value *arguments) {
  for (int i = 0; i < table->parameter_count; ++i)
    if (entry->values[i].u != value_at(table, arguments, i)) return false;
  return true;
}

/* Returns their variant; or NULL, and then *slot is where it belongs. */
static inline const variant *find(const okl_variants *table, const okl_value *arguments, size_t *slot) {
  uint64_t hash = 0;
  for (int i = 0; i < table->parameter_count; ++i)
    hash = (hash ^ value_at(table, arguments, i)) * UINT64_C(0x9e3779b97f4a7c15);
  size_t last = ((size_t)1 << table->slot_bits) - 1;
  for (*slot = hash >> (64 - table->slot_bits);; *slot = (*slot + 1) & last) {
    const variant *entry = atomic_load_explicit(&table->slots[*slot], memory_order_acquire);
    if (!entry || is_for(table, entry, arguments)) return entry;
  }
}

/* Returns NULL, with a warning, if that fails: the general kernel serves as well. */
static okl_kernel *build_variant(const okl_kernel *general, const okl_value *values) {
  okl_order order = {.mode = general->device->mode,
                     .device = general->device,
                     .input = {*general->source_path ? general->source_path : general->input.path,
                               general->translation->variant_source},
                     .name = general->signature.name,
                     .properties = general->properties,
                     .special_values = values,
                     .is_layered = true,
                     .is_prepared = true,
                     .is_quiet = true};
  okl_kernel *kernel = NULL;
  if (okl_build_kernel(order, &kernel) == OKL_OK && okl_kernel_wait(kernel) == OKL_OK) return kernel;
  if (okl_json_boolean(okl_json_find(general->properties, "okl/warnings"), true))
    okl_log(
        "warning: kernel '%s' runs unspecialised for these arguments, as its variant cannot be built:\n%s\n",
        order.name, okl_error_message());
  okl_kernel_free(kernel);
  return NULL;
}

static bool take_room(okl_variants *table) {
  int room = atomic_load_explicit(&table->room, memory_order_relaxed);
  while (room && !atomic_compare_exchange_weak(&table->room, &room, room - 1)) continue;
  return room;
}

/* Returns NULL if there is no room for it, in the table or in memory. */
static __attribute__((noinline)) const variant *add(const okl_kernel *general, const okl_value *arguments) {
  okl_variants *table = general->variants;
  if (!take_room(table)) return NULL;
  variant *added = malloc(sizeof *added + (size_t)table->parameter_count * sizeof *added->values);
  const variant *rival = NULL;
  if (added) {
    for (int i = 0; i < table->parameter_count; ++i) added->values[i].u = value_at(table, arguments, i);
    added->kernel = build_variant(general, added->values);
    for (size_t slot; !(rival = find(table, arguments, &slot));)
      if (atomic_compare_exchange_strong(&table->slots[slot], &(variant *){NULL}, added)) {
        atomic_compare_exchange_strong(&table->first, &(variant *){NULL}, added);
        return added;
      }
  }
  free_variant(added);
  ++table->room;
  return rival;
}

const okl_kernel *okl_variant_for(const okl_kernel *kernel, const okl_value *arguments) {
  const okl_variants *table = kernel->variants;
  const variant *entry = atomic_load_explicit(&table->first, memory_order_acquire);
  if (entry && !is_for(table, entry, arguments)) entry = find(table, arguments, &(size_t){0});
  if (!entry) entry = add(kernel, arguments);
  return entry && entry->kernel ? entry->kernel : kernel;
}
