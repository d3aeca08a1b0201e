/* Makes loops of a fusion's axes, and divides what it knows into a kernel's structure and its arguments. */
#include "lib/array/fusion/fusion.h"

#include <stdlib.h>

/* ---- Loops ---- */

/* The fastest first. Returns their count. */
static int sort_axes(const okl_shape *shape, const int64_t *pitch, int axes[OKL_MAX_RANK]) {
  int count = 0;
  for (int axis = shape->rank; axis-- > 0;) {
    if (shape->size[axis] == 1) continue;
    int at = count++;
    for (; at > 0 && llabs(pitch[axes[at - 1]]) > llabs(pitch[axis]); --at) axes[at] = axes[at - 1];
    axes[at] = axis;
  }
  return count;
}

static bool runs_on(const okl_fusion *fusion, int axis, int64_t size, int next) {
  for (const okl_access *at = fusion->accesses; at < fusion->accesses + fusion->form.accesses; ++at)
    if (at->strides[next] != at->strides[axis] * size) return false;
  return true;
}

/* Loop k takes the strides that are now at from[k]. If that is -1 it has one trip, and takes those of the
 * usual kernel: 1, but for the target of a fold. */
static void permute_strides(okl_fusion *fusion, const int *from) {
  for (okl_access *at = fusion->accesses; at < fusion->accesses + fusion->form.accesses; ++at) {
    int64_t old[OKL_MAX_RANK];
    memcpy(old, at->strides, sizeof old);
    for (int loop = 0; loop < fusion->form.loops; ++loop)
      at->strides[loop] =
          from[loop] >= 0 ? old[from[loop]] : at > fusion->accesses || !(fusion->form.marked >> loop & 1);
  }
}

void okl_arrange_loops(okl_fusion *fusion, const int64_t *pitch, unsigned marked) {
  int axes[OKL_MAX_RANK], first[OKL_MAX_RANK], count = sort_axes(&fusion->shape, pitch, axes), loops = 0;
  int64_t *sizes = fusion->sizes;
  for (int i = 0; i < count; ++i) {
    int axis = axes[i];
    unsigned mark = marked >> axis & 1;
    if (!loops || mark != (marked >> first[loops - 1] & 1) ||
        !runs_on(fusion, first[loops - 1], sizes[loops - 1], axis)) {
      fusion->form.marked |= mark << loops;
      first[loops] = axis;
      sizes[loops++] = 1;
    }
    sizes[loops - 1] *= fusion->shape.size[axis];
  }
  if (!loops || (marked && !fusion->form.marked)) {
    fusion->form.marked |= (unsigned)(marked != 0) << loops;
    first[loops] = -1;
    sizes[loops++] = 1;
  }
  fusion->form.loops = (uint8_t)loops;
  permute_strides(fusion, first);
}

void okl_move_loop(okl_fusion *fusion, int loop, int place) {
  int from[OKL_MAX_RANK];
  int64_t sizes[OKL_MAX_RANK];
  memcpy(sizes, fusion->sizes, sizeof sizes);
  unsigned marked = 0;
  for (int k = 0, next = 0; k < fusion->form.loops; ++k) {
    if (next == loop) ++next;
    from[k] = k == place ? loop : next++;
    fusion->sizes[k] = sizes[from[k]];
    marked |= (fusion->form.marked >> from[k] & 1u) << k;
  }
  fusion->form.marked = (uint8_t)marked;
  permute_strides(fusion, from);
}

/* ---- Arguments ---- */

static void add(okl_fusion *fusion, okl_fused_parameter parameter, okl_argument argument) {
  int at = fusion->argument_count < OKL_MOST_ARGUMENTS ? fusion->argument_count : OKL_MOST_ARGUMENTS;
  fusion->parameters[at] = parameter;
  fusion->arguments[at] = argument;
  ++fusion->argument_count;
}

static void add_integer(okl_fusion *fusion, okl_role role, int access, int loop, int64_t value) {
  add(fusion, (okl_fused_parameter){.role = role, .index = (short)access, .loop = (short)loop},
      okl_arg_signed(value));
}

void okl_add_size(okl_fusion *fusion, const char *declaration, int64_t value) {
  add(fusion, (okl_fused_parameter){.role = OKL_NAMED, .declaration = declaration}, okl_arg_signed(value));
}

void okl_add_store(okl_fusion *fusion, const char *declaration, const okl_store *store) {
  add(fusion, (okl_fused_parameter){.role = OKL_NAMED, .declaration = declaration, .store = store},
      okl_arg_memory(store->memory));
}

/* The target's pointer is its own, so that the compiler sees that lanes keep to their elements of it. */
static uint8_t lay_out_pointer(okl_fusion *fusion, int index) {
  const okl_access *access = &fusion->accesses[index];
  if (!access->store) return UINT8_MAX;
  for (int i = 1; i < index; ++i)
    if (fusion->accesses[i].store == access->store && fusion->accesses[i].dtype == access->dtype)
      return (uint8_t)i;
  if (index && okl_stores_overlap(access->store, fusion->accesses[0].store)) fusion->form.is_apart = false;
  add(fusion, (okl_fused_parameter){.role = OKL_POINTER, .index = (short)index, .store = access->store},
      okl_arg_memory(access->store->memory));
  return (uint8_t)index;
}

static uint8_t lay_out_stride(okl_fusion *fusion, int index, int loop) {
  int64_t stride = fusion->accesses[index].strides[loop];
  if (loop ? stride == 0 || stride == 1 : stride >= -1 && stride <= OKL_MOST_CONSTANT_STRIDE)
    return (uint8_t)(stride + 1);
  int owner = 0;
  while (fusion->accesses[owner].strides[loop] != stride) ++owner;
  if (owner == index) add_integer(fusion, OKL_STRIDE, index, loop, stride);
  return (uint8_t)(OKL_STRIDE_OF + owner);
}

static bool is_argument(const okl_expr *constant) {
  return constant->kind == OKL_EXPR_NUMBER && !(constant->traits & OKL_IS_LITERAL);
}

void okl_lay_out_arguments(okl_fusion *fusion) {
  okl_form *form = &fusion->form;
  form->is_apart = true;
  for (int loop = 0; loop < form->loops; ++loop) add_integer(fusion, OKL_SIZE, 0, loop, fusion->sizes[loop]);
  for (int i = 0; i < form->accesses; ++i) {
    okl_pattern *pattern = &fusion->patterns[i];
    *pattern = (okl_pattern){.pointer = lay_out_pointer(fusion, i)};
    for (int loop = 0; loop < form->loops; ++loop) pattern->strides[loop] = lay_out_stride(fusion, i, loop);
    form->has_offsets |= fusion->accesses[i].offset != 0;
  }
  for (int i = 0; form->has_offsets && i < form->accesses; ++i)
    add_integer(fusion, OKL_OFFSET, i, 0, fusion->accesses[i].offset);
  for (int i = 0; i < fusion->constant_count; ++i)
    if (is_argument(fusion->constants[i]))
      add(fusion, (okl_fused_parameter){.role = OKL_NUMBER_GIVEN, .index = (short)i},
          okl_number_argument(&fusion->constants[i]->number));
}

/* ---- The structure ---- */

okl_status okl_find_fused_kernel(const okl_fusion *fusion, okl_source_writer *write, const okl_kernel **out) {
  if (fusion->argument_count > OKL_MOST_ARGUMENTS)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "an expression needs %d pointers, strides and numbers, and a kernel takes %d; evaluate a "
                    "part of it first",
                    fusion->argument_count, OKL_MOST_ARGUMENTS);
  const okl_form *form = &fusion->form;
  char key[sizeof *form + sizeof fusion->steps + sizeof fusion->patterns +
           OKL_MOST_CONSTANTS * sizeof(uint64_t[2])];
  char *end = mempcpy(key, form, sizeof *form);
  end = mempcpy(end, fusion->steps, form->steps * sizeof *fusion->steps);
  end = mempcpy(end, fusion->patterns, form->accesses * sizeof *fusion->patterns);
  for (int i = 0; i < fusion->constant_count; ++i) {
    const okl_expr *constant = fusion->constants[i];
    if (constant->kind == OKL_EXPR_MAP) end = mempcpy(end, constant->code->hash, sizeof(uint64_t[2]));
    else if (!is_argument(constant))
      end = mempcpy(end, (uint64_t[]){constant->number.dtype, constant->number.as.u}, sizeof(uint64_t[2]));
  }
  okl_key whole = {key, (size_t)(end - key)};
  if ((*out = okl_device_kept(fusion->device, whole))) return OKL_OK;
  /* A device's properties are meant for the application's text, which only a map has. */
  const char *properties = okl_has_map(fusion)
                               ? "{okl: {add_barriers: true}}"
                               : "{okl: {add_barriers: true}, defines: null, includes: null, headers: null}";
  return okl_write_kernel(fusion->device, whole, write, fusion, properties, out);
}
