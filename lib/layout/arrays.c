/* Arrays seen through layouts. */
#include "lib/array/handle.h"
#include "lib/layout/values.h"

#include <inttypes.h>
#include <stdlib.h>

#define TEXT_OF(layout) okl_layout_print(layout, (char[OKL_LAYOUT_TEXT_BYTES]){0})

/* A builder, as in lib/array/expr.h. */
static okl_expr *stored_expr(const okl_array *array) {
  okl_expr *expr = okl_expr_to_read(array);
  if (expr && expr->kind != OKL_EXPR_STORED)
    return okl_replacing(expr, okl_refuse("a lazy array has no layout; call okl_array_evaluate first"));
  if (expr && !okl_shape_count(&expr->shape))
    return okl_replacing(expr, okl_refuse("an empty array has no layout"));
  return expr;
}

okl_status okl_layout_of(const okl_array *array, okl_layout *out) {
  okl_expr *expr = stored_expr(array);
  if (!expr) return okl_expr_failure;
  okl_layout shape, stride;
  int rank = expr->shape.rank;
  okl_status status = rank ? okl_layout_make(okl_layout_numbers(rank, expr->shape.size, &shape),
                                             okl_layout_numbers(rank, expr->strides, &stride), out)
                           : okl_layout_parse("1:0", out);
  okl_expr_free(expr);
  return status;
}

/* ---- Views ---- */

/* Whether each axis steps past all those with shorter steps, so that no two elements are one. */
static bool is_spread_out(const okl_shape *shape, const int64_t *strides) {
  for (int axis = 0; axis < shape->rank; ++axis) {
    int64_t below = 0, step = llabs(strides[axis]);
    for (int other = 0; other < shape->rank; ++other)
      if (other != axis && llabs(strides[other]) <= step)
        below += (shape->size[other] - 1) * llabs(strides[other]);
    if (shape->size[axis] > 1 && below >= step) return false;
  }
  return true;
}

/* The layout's indices are known to be the array's. */
static okl_status view_by_leaves(const okl_array *array, const okl_layout *value, okl_array **out) {
  okl_mapping room;
  const okl_mapping *layout;
  okl_status status = okl_open_layout(value, &room, &layout);
  if (status != OKL_OK) return okl_publish_failure(status, out);
  if (layout->swizzle.bits || okl_layout_leaves(value, 0, NULL) > OKL_MAX_RANK)
    return okl_publish(
        okl_refuse("a view can have no swizzle and at most %d leaves, unlike %s; gather or scatter instead",
                   OKL_MAX_RANK, TEXT_OF(value)),
        out);
  okl_shape shape = {0};
  int64_t strides[OKL_MAX_RANK];
  okl_each_leaf (leaf, layout->modes) {
    strides[shape.rank] = leaf->size.factor > 1 ? leaf->stride.factor : 1;
    shape.size[shape.rank++] = leaf->size.factor;
  }
  okl_expr *whole = okl_unless_failed(stored_expr(array), okl_check_shape(&shape));
  if (!whole) return okl_publish(NULL, out);
  okl_expr *view = okl_expr_strided(okl_store_retain(whole->store), whole->dtype, &shape, strides,
                                    whole->offset + layout->offset.factor);
  bool read_only = array->read_only || whole->traits & OKL_IS_READ_ONLY || !is_spread_out(&shape, strides);
  if (view && read_only) view->traits |= OKL_IS_READ_ONLY;
  status = okl_publish(okl_replacing(whole, view), out);
  if (status == OKL_OK) (*out)->read_only = read_only;
  return status;
}

typedef okl_status cutter(const okl_layout *layout, const okl_layout *how, const okl_layout *which,
                          okl_layout *out);

static okl_status view_part(cutter *cut, const okl_array *array, const okl_layout *how,
                            const okl_layout *which, okl_array **out) {
  okl_layout layout;
  okl_status status = okl_layout_of(array, &layout);
  if (status == OKL_OK) status = cut(&layout, how, which, &layout);
  return status == OKL_OK ? view_by_leaves(array, &layout, out) : okl_publish_failure(status, out);
}

okl_status okl_array_tile(const okl_array *array, const okl_layout *tiler, const okl_layout *where,
                          okl_array **out) {
  return view_part(okl_layout_tile, array, tiler, where, out);
}

okl_status okl_array_partition(const okl_array *array, const okl_layout *workers, const okl_layout *worker,
                               okl_array **out) {
  return view_part(okl_layout_partition, array, workers, worker, out);
}

/* ---- Layouts that index an array's memory ---- */

/* Gives the indices that the array has, from its first element. */
static okl_status find_memory(const okl_array *array, okl_reach *out) {
  okl_expr *expr = stored_expr(array);
  if (!expr) return okl_expr_failure;
  bool is_dense = okl_find_reach(&expr->shape, expr->strides, 0, out) &&
                  out->last - out->first + 1 == okl_shape_count(&expr->shape) &&
                  is_spread_out(&expr->shape, expr->strides);
  okl_expr_free(expr);
  return is_dense
             ? OKL_OK
             : okl_fail(OKL_ERROR_ARGUMENT, "a layout indexes memory, but this array has gaps or repeats; "
                                            "take its tiles, or copy it first");
}

static okl_status check_index(const okl_layout *layout, int64_t index, okl_reach memory) {
  if (index >= memory.first && index <= memory.last) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "%s reaches the index %" PRId64 ", but the array has only %" PRId64 " to %" PRId64,
                  TEXT_OF(layout), index, memory.first, memory.last);
}

okl_status okl_layout_view(const okl_array *array, const okl_layout *layout, okl_array **out) {
  okl_reach memory;
  okl_mapping room;
  const okl_mapping *opened;
  okl_status status = find_memory(array, &memory);
  if (status == OKL_OK) status = okl_open_layout(layout, &room, &opened);
  if (status == OKL_OK && !opened->swizzle.bits) {
    okl_index_bounds bounds = okl_bounds_of(NULL, opened);
    status = check_index(layout, bounds.least < memory.first ? bounds.least : bounds.most, memory);
  }
  return status == OKL_OK ? view_by_leaves(array, layout, out) : okl_publish_failure(status, out);
}

/* Where a layout's elements are in an array. */
typedef struct places {
  okl_shape shape;    /* An axis for each top-level mode. */
  okl_array *memory;  /* The array's elements, by rising address. */
  okl_array *indices; /* Into that, in Fortran order. */
} places;

static okl_status find_shape(const okl_layout *value, okl_shape *out) {
  okl_mapping room;
  const okl_mapping *layout;
  okl_status status = okl_open_layout(value, &room, &layout);
  if (status != OKL_OK) return status;
  if (layout->modes->rank > OKL_MAX_RANK)
    return okl_fail(OKL_ERROR_ARGUMENT, "%s has more modes than an array's %d axes", TEXT_OF(value),
                    OKL_MAX_RANK);
  okl_each_mode (mode, layout->modes) out->size[out->rank++] = okl_known_size(mode);
  return okl_check_shape(out);
}

static okl_status upload_indices(okl_device *device, const okl_layout *layout, int64_t count,
                                 okl_reach memory, okl_array **out) {
  int64_t *indices = malloc((size_t)count * sizeof *indices);
  if (!indices) return okl_fail_no_memory();
  okl_status status = okl_layout_indices(layout, 0, count, indices);
  for (int64_t i = 0; status == OKL_OK && i < count; ++i) {
    status = check_index(layout, indices[i], memory);
    if (status == OKL_OK) indices[i] -= memory.first;
  }
  if (status == OKL_OK) status = okl_array_from(device, OKL_INT64, OKL_SHAPE(count), indices, out);
  free(indices);
  return status;
}

/* Free the arrays after a failure too. */
static okl_status find_places(const okl_array *array, const okl_layout *layout, places *out) {
  okl_reach memory;
  okl_layout whole;
  okl_status status = find_memory(array, &memory);
  if (status == OKL_OK) status = find_shape(layout, &out->shape);
  if (status != OKL_OK) return status;
  const okl_layout *run[] = {OKL_TUPLE(memory.last - memory.first + 1), OKL_TUPLE(memory.first)};
  status = okl_layout_apply("offset", 2, run, &whole);
  if (status == OKL_OK) status = view_by_leaves(array, &whole, &out->memory);
  if (status != OKL_OK) return status;
  return upload_indices(okl_array_describe(array).device, layout, okl_shape_count(&out->shape), memory,
                        &out->indices);
}

okl_status okl_layout_gather(const okl_array *array, const okl_layout *layout, okl_array **out) {
  places found = {0};
  okl_status status = find_places(array, layout, &found);
  okl_expr *result =
      status == OKL_OK
          ? okl_expr_take(okl_expr_of(found.memory),
                          okl_expr_reshape(okl_expr_of(found.indices), found.shape, OKL_FORTRAN_ORDER), 0)
          : okl_expr_fail(status);
  okl_array_free(found.memory);
  okl_array_free(found.indices);
  return okl_publish(result, out);
}

/* The source is copied first, since it may read what is written. */
static okl_status scatter(const places *found, okl_term source) {
  okl_array *memory = found->memory, *indices = found->indices, *copy = NULL, *values = NULL;
  okl_array_info info;
  int64_t count = okl_shape_count(&found->shape);
  okl_status status = okl_array_open(memory, OKL_ARRAY_WRITE, &info);
  if (status == OKL_OK)
    status = okl_array_empty(info.device, info.dtype, found->shape, OKL_FORTRAN_ORDER, &copy);
  if (status == OKL_OK) status = okl_array_assign(NULL, copy, source);
  if (status == OKL_OK) status = okl_array_reshape(copy, OKL_SHAPE(count), OKL_FORTRAN_ORDER, &values);
  if (status == OKL_OK)
    status = okl_parallel_for(OKL_OVER(OKL_RANGE(i, 0, count)), "memory[indices[i]] = values[i];", memory,
                              indices, values);
  okl_array_free(values);
  okl_array_free(copy);
  return status;
}

okl_status okl_layout_scatter(okl_array *array, const okl_layout *layout, okl_term source) {
  places found = {0};
  okl_status status = find_places(array, layout, &found);
  if (status == OKL_OK) status = scatter(&found, source);
  okl_array_free(found.memory);
  okl_array_free(found.indices);
  return status;
}
