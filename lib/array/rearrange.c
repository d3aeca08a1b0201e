/* Builds the expressions that move elements: joins, rolls, shifts and gathers. */
#include "lib/array/expr.h"

static okl_status find_joined_shape(int count, okl_expr *const *inputs, int *axis, okl_shape *out) {
  if (count < 1) return okl_fail(OKL_ERROR_ARGUMENT, "there are no arrays to join");
  *out = inputs[0]->shape;
  okl_status status = okl_find_axis(out, axis);
  for (int i = 1; status == OKL_OK && i < count; ++i) {
    okl_shape shape = inputs[i]->shape;
    shape.size[*axis] = out->size[*axis];
    if (!okl_same_shape(&shape, out))
      return okl_fail(OKL_ERROR_ARGUMENT, "cannot join the shapes %s and %s along axis %d",
                      okl_spell_shape(&inputs[0]->shape).text, okl_spell_shape(&inputs[i]->shape).text,
                      *axis);
    out->size[*axis] += inputs[i]->shape.size[*axis];
    status = okl_check_shape(out);
  }
  return status;
}

okl_expr *okl_expr_concatenate(int count, okl_expr **inputs, int axis) {
  okl_shape shape;
  if (!okl_all_built(count, inputs)) return okl_instead_of(count, inputs, NULL);
  if (find_joined_shape(count, inputs, &axis, &shape) != OKL_OK)
    return okl_instead_of(count, inputs, okl_expr_fail(OKL_ERROR_ARGUMENT));
  okl_dtype dtype = inputs[0]->dtype;
  for (int i = 1; i < count; ++i) dtype = okl_array_promote(dtype, inputs[i]->dtype);
  for (int i = 0; i < count; ++i) inputs[i] = okl_expr_cast(inputs[i], dtype);
  okl_expr *expr =
      okl_expr_new(OKL_EXPR_JOIN, dtype, &shape, count, inputs, ((size_t)count + 1) * sizeof(int64_t));
  if (!expr) return NULL;
  int64_t *starts = okl_expr_extra(expr);
  starts[0] = 0;
  for (int i = 0; i < count; ++i) starts[i + 1] = starts[i] + inputs[i]->shape.size[axis];
  expr->axis = axis;
  expr->starts = starts;
  return expr;
}

/* Takes `index` along one axis, and the others whole. */
static okl_expr *slice_axis(okl_expr *input, int axis, okl_index index) {
  okl_index indices[OKL_MAX_RANK + 1];
  for (int i = 0; i < axis; ++i) indices[i] = (okl_index){OKL_INDEX_RANGE, OKL_OMITTED, OKL_OMITTED, 1};
  indices[axis] = index;
  okl_window window;
  okl_status status = okl_slice_window(&input->shape, axis + 1, indices, &window);
  return status == OKL_OK ? okl_expr_view(input, &window) : okl_replacing(input, okl_expr_fail(status));
}

static okl_expr *part_of(okl_expr *input, int axis, int64_t start, int64_t stop) {
  return input ? slice_axis(input, axis, (okl_index){OKL_INDEX_RANGE, start, stop, 1}) : NULL;
}

static okl_status check_stack(int count, okl_expr *const *inputs, int *axis) {
  for (int i = 1; i < count; ++i)
    if (!okl_same_shape(&inputs[0]->shape, &inputs[i]->shape))
      return okl_fail(OKL_ERROR_ARGUMENT, "cannot stack the shapes %s and %s",
                      okl_spell_shape(&inputs[0]->shape).text, okl_spell_shape(&inputs[i]->shape).text);
  int rank = count > 0 ? inputs[0]->shape.rank + 1 : 0;
  if (rank && (*axis < -rank || *axis >= rank))
    return okl_fail(OKL_ERROR_ARGUMENT, "axis %d is out of range for a stack of the shape %s", *axis,
                    okl_spell_shape(&inputs[0]->shape).text);
  if (*axis < 0) *axis += rank;
  return OKL_OK;
}

okl_expr *okl_expr_stack(int count, okl_expr **inputs, int axis) {
  if (!okl_all_built(count, inputs)) return okl_instead_of(count, inputs, NULL);
  if (check_stack(count, inputs, &axis) != OKL_OK)
    return okl_instead_of(count, inputs, okl_expr_fail(OKL_ERROR_ARGUMENT));
  for (int i = 0; i < count; ++i)
    inputs[i] = slice_axis(inputs[i], axis, (okl_index){.kind = OKL_INDEX_NEW_AXIS});
  return okl_expr_concatenate(count, inputs, axis);
}

/* Frees the input if it lacks the axis. */
static okl_expr *with_axis(okl_expr *input, int *axis) {
  if (!input || okl_find_axis(&input->shape, axis) == OKL_OK) return input;
  return okl_replacing(input, okl_expr_fail(OKL_ERROR_ARGUMENT));
}

/* Joins the end of `before`, from `cut`, and the start of `after`, up to it. */
static okl_expr *swap_at(okl_expr *before, okl_expr *after, int axis, int64_t cut) {
  okl_expr *parts[] = {part_of(before, axis, cut, OKL_OMITTED), part_of(after, axis, 0, cut)};
  return okl_expr_concatenate(2, parts, axis);
}

okl_expr *okl_expr_roll(okl_expr *input, int64_t distance, int axis) {
  if (!(input = with_axis(input, &axis))) return NULL;
  int64_t size = input->shape.size[axis];
  return swap_at(okl_expr_retain(input), input, axis, size ? (size - distance % size) % size : 0);
}

okl_expr *okl_expr_shift(okl_expr *input, int64_t distance, int axis, okl_expr *fill) {
  if (!fill) return okl_replacing(input, NULL);
  if (!(input = with_axis(input, &axis))) return okl_replacing(fill, NULL);
  if (okl_kind_of(fill->dtype) > okl_kind_of(input->dtype))
    return okl_instead_of(
        2, (okl_expr *[]){input, fill},
        okl_refuse("cannot fill an array of %s with %s", okl_type_name_of(input), okl_type_name_of(fill)));
  int64_t size = input->shape.size[axis];
  fill = okl_expr_broadcast(okl_expr_convert(fill, input->dtype), &input->shape);
  if (distance > 0) return swap_at(fill, input, axis, distance < size ? size - distance : 0);
  return swap_at(input, fill, axis, distance > -size ? -distance : size);
}

/* ---- Gathers ---- */

static okl_status check_gather(int count, okl_expr *const *inputs) {
  if (count - 1 != inputs[0]->shape.rank)
    return okl_fail(OKL_ERROR_ARGUMENT, "a gather from the shape %s takes %d arrays of indices, not %d",
                    okl_spell_shape(&inputs[0]->shape).text, inputs[0]->shape.rank, count - 1);
  for (int i = 1; i < count; ++i)
    if (okl_kind_of(inputs[i]->dtype) != OKL_KIND_INTEGER)
      return okl_fail(OKL_ERROR_ARGUMENT, "indices are integers, not %s", okl_type_name_of(inputs[i]));
  return OKL_OK;
}

/* The indices keep their own shapes, so that checking them costs no more than that. */
okl_expr *okl_expr_gather(int count, okl_expr **inputs) {
  if (!okl_all_built(count, inputs)) return okl_instead_of(count, inputs, NULL);
  okl_status status = check_gather(count, inputs);
  okl_shape shape = {0};
  for (int i = 1; status == OKL_OK && i < count; ++i)
    status = okl_shape_broadcast(shape, inputs[i]->shape, &shape);
  if (status != OKL_OK) return okl_instead_of(count, inputs, okl_expr_fail(status));
  okl_expr *expr = okl_expr_new(OKL_EXPR_GATHER, inputs[0]->dtype, &shape, count, inputs, 0);
  if (expr) okl_pack_strides(&shape, OKL_C_ORDER, expr->strides);
  return expr;
}

static okl_expr *with_trailing_axes(okl_expr *input, int count) {
  for (int i = 0; input && i < count; ++i)
    input = slice_axis(input, input->shape.rank, (okl_index){.kind = OKL_INDEX_NEW_AXIS});
  return input;
}

okl_expr *okl_expr_take(okl_expr *input, okl_expr *indices, int axis) {
  if (!indices) return okl_replacing(input, NULL);
  if (!(input = with_axis(input, &axis))) return okl_replacing(indices, NULL);
  int rank = input->shape.rank;
  okl_expr *inputs[OKL_MAX_RANK + 1] = {input};
  for (int k = 0; k < rank; ++k) {
    okl_expr *index =
        k == axis ? okl_expr_retain(indices) : okl_expr_iota(NULL, &OKL_SHAPE(input->shape.size[k]), 0);
    inputs[k + 1] = with_trailing_axes(index, rank - 1 - k + (k < axis ? indices->shape.rank - 1 : 0));
  }
  return okl_replacing(indices, okl_expr_gather(rank + 1, inputs));
}
