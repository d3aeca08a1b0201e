/* Flattens an expression to steps. Views sink to the leaves, where they become strides, and a node that is
 * seen twice through one window is computed once. */
#include "lib/array/fusion/fusion.h"

enum { STOPPED = -1 }; /* In place of a step: by a cut, or else by a limit. */

static int refuse(int limit, const char *what) {
  okl_set_message("an expression has over %d %s; evaluate a part of it first", limit, what);
  return STOPPED;
}

static int add_step(okl_fusion *fusion, okl_fused_step step) {
  if (fusion->form.steps == OKL_MOST_STEPS) return refuse(OKL_MOST_STEPS, "operations");
  fusion->steps[fusion->form.steps] = step;
  return fusion->form.steps++;
}

static okl_fused_step step_of(const okl_expr *expr, int detail) {
  return (okl_fused_step){.kind = expr->kind, .dtype = expr->dtype, .detail = (uint8_t)detail};
}

static bool is_same_access(const okl_access *a, const okl_access *b, int rank) {
  bool same =
      a->offset == b->offset && a->store == b->store && a->dtype == b->dtype && a->is_lookup == b->is_lookup;
  for (int axis = 0; same && axis < rank; ++axis) same = a->strides[axis] == b->strides[axis];
  return same;
}

static int add_access(okl_fusion *fusion, const okl_expr *expr, const okl_window *window) {
  int count = fusion->form.accesses, index = 0;
  if (count == OKL_MOST_ACCESSES) return refuse(OKL_MOST_ACCESSES - 2, "arrays and views");
  okl_access *access = &fusion->accesses[count];
  access->store = expr->store;
  access->dtype = expr->dtype;
  access->offset =
      expr->offset + okl_window_strides(window, expr->shape.rank, expr->strides, access->strides);
  access->step = -1;
  access->is_lookup = expr->kind == OKL_EXPR_LOOKUP;
  while (index < count && !is_same_access(&fusion->accesses[index], access, window->shape.rank)) ++index;
  if (index == count) ++fusion->form.accesses;
  return index;
}

static int fuse_load(okl_fusion *fusion, const okl_expr *expr, int window) {
  int index = add_access(fusion, expr, &fusion->windows[window]);
  if (index == STOPPED) return STOPPED;
  okl_access *access = &fusion->accesses[index];
  return access->step < 0 ? access->step = add_step(fusion, step_of(expr, index)) : access->step;
}

static int add_constant(okl_fusion *fusion, const okl_expr *expr) {
  for (int i = 0; i < fusion->constant_count; ++i)
    if (fusion->constants[i] == expr) return i;
  if (fusion->constant_count == OKL_MOST_CONSTANTS) return refuse(OKL_MOST_CONSTANTS, "numbers");
  fusion->constants[fusion->constant_count] = expr;
  return fusion->constant_count++;
}

static int fuse_number(okl_fusion *fusion, const okl_expr *expr) {
  int index = add_constant(fusion, expr);
  okl_fused_step step = step_of(expr, index);
  step.a = (expr->traits & OKL_IS_LITERAL) != 0;
  return index == STOPPED ? STOPPED : add_step(fusion, step);
}

static int fuse(okl_fusion *fusion, const okl_expr *expr, int window);

static int fuse_operation(okl_fusion *fusion, const okl_expr *expr, int window) {
  int detail = expr->kind == OKL_EXPR_OPERATION ? (int)expr->op
               : expr->kind == OKL_EXPR_LOOKUP  ? add_access(fusion, expr, &fusion->windows[window])
                                                : 0;
  if (detail == STOPPED) return STOPPED;
  int a = fuse(fusion, expr->inputs[0], window);
  int b = a != STOPPED && expr->count > 1 ? fuse(fusion, expr->inputs[1], window) : a;
  int c = b != STOPPED && expr->count > 2 ? fuse(fusion, expr->inputs[2], window) : b;
  if (c == STOPPED) return STOPPED;
  return add_step(fusion, (okl_fused_step){expr->kind, expr->dtype, (uint8_t)detail, (uint16_t)a, (uint16_t)b,
                                           (uint16_t)c});
}

static __attribute__((noinline)) int fuse_map(okl_fusion *fusion, const okl_expr *expr, int window) {
  short inputs[OKL_MAX_CAPTURES];
  for (int i = 0; i < expr->count; ++i)
    if ((inputs[i] = (short)fuse(fusion, expr->inputs[i], window)) == STOPPED) return STOPPED;
  for (int i = 0; i < expr->count; ++i)
    if (add_step(fusion, (okl_fused_step){.kind = OKL_EXPR_CAST,
                                          .dtype = expr->inputs[i]->dtype,
                                          .a = (uint16_t)inputs[i]}) == STOPPED)
      return STOPPED;
  int index = add_constant(fusion, expr);
  return index == STOPPED ? STOPPED : add_step(fusion, step_of(expr, index));
}

/* Gives the place of the window that has been put just past the last. */
static int intern_window(okl_fusion *fusion) {
  int index = 0;
  while (index < fusion->window_count &&
         !okl_same_window(&fusion->windows[index], &fusion->windows[fusion->window_count]))
    ++index;
  if (index == OKL_MOST_WINDOWS) return refuse(OKL_MOST_WINDOWS, "views of expressions");
  if (index == fusion->window_count) ++fusion->window_count;
  return index;
}

static __attribute__((noinline)) int enter_view(okl_fusion *fusion, const okl_expr *view, int window) {
  fusion->windows[fusion->window_count] = okl_compose_windows(&fusion->windows[window], view->window);
  return intern_window(fusion);
}

static int part_at(const okl_expr *join, int64_t index) {
  int low = 0, high = join->count - 1;
  while (low < high) {
    int middle = high - (high - low) / 2;
    if (join->starts[middle] <= index) low = middle;
    else high = middle - 1;
  }
  return low;
}

/* Finds the one part of a join that the window sees, or asks for a cut. */
static __attribute__((noinline)) int enter_join(okl_fusion *fusion, const okl_expr **join, int window) {
  const okl_window *view = &fusion->windows[window];
  int64_t first = view->start[(*join)->axis];
  int part = part_at(*join, first);
  const int64_t *ends = &(*join)->starts[part];
  for (int axis = 0; axis < view->shape.rank; ++axis) {
    int64_t step = view->axis[axis] == (*join)->axis ? view->step[axis] : 0;
    if (!step) continue;
    int64_t inside = (step > 0 ? ends[1] - 1 - first : ends[0] - first) / step + 1;
    if (inside >= view->shape.size[axis]) continue;
    fusion->cut_axis = axis;
    fusion->cut_at = inside;
    return STOPPED;
  }
  fusion->windows[fusion->window_count] = *view;
  fusion->windows[fusion->window_count].start[(*join)->axis] -= ends[0];
  *join = (*join)->inputs[part];
  return intern_window(fusion);
}

static int fuse(okl_fusion *fusion, const okl_expr *expr, int window) {
  if (window == STOPPED) return STOPPED;
  switch (expr->kind) {
  case OKL_EXPR_STORED:
  case OKL_EXPR_INDEX: return fuse_load(fusion, expr, window);
  case OKL_EXPR_NUMBER: return fuse_number(fusion, expr);
  case OKL_EXPR_VIEW: return fuse(fusion, expr->inputs[0], enter_view(fusion, expr, window));
  case OKL_EXPR_JOIN: window = enter_join(fusion, &expr, window); return fuse(fusion, expr, window);
  default: break;
  }
  for (int i = 0; i < fusion->visit_count; ++i)
    if (fusion->visits[i].expr == expr && fusion->visits[i].window == window) return fusion->visits[i].step;
  int step =
      expr->kind == OKL_EXPR_MAP ? fuse_map(fusion, expr, window) : fuse_operation(fusion, expr, window);
  if (step == STOPPED) return STOPPED;
  fusion->visits[fusion->visit_count].expr = expr;
  fusion->visits[fusion->visit_count].window = (short)window;
  fusion->visits[fusion->visit_count++].step = (short)step;
  return step;
}

okl_status okl_fuse(okl_fusion *fusion, const okl_expr *target, const okl_expr *source,
                    const okl_window *window) {
  fusion->form = (okl_form){.dtype = (uint8_t)target->dtype};
  fusion->device = target->device;
  fusion->is_on_host = target->store->is_on_host;
  fusion->shape = window->shape;
  fusion->cut_at = fusion->constant_count = fusion->argument_count = fusion->visit_count = 0;
  fusion->windows[0] = *window;
  fusion->window_count = 1;
  add_access(fusion, target, window);
  int result = fuse(fusion, source, 0);
  fusion->form.result = (uint16_t)result;
  return result != STOPPED || fusion->cut_at ? OKL_OK : OKL_ERROR_ARGUMENT;
}

okl_status okl_fuse_place(okl_fusion *fusion, const int64_t *strides) {
  okl_expr index = {.kind = OKL_EXPR_INDEX, .dtype = OKL_INT64, .shape = fusion->shape};
  memcpy(index.strides, strides, sizeof index.strides);
  int access = add_access(fusion, &index, &fusion->windows[0]);
  fusion->form.place = (uint8_t)access;
  return access == STOPPED ? OKL_ERROR_ARGUMENT : OKL_OK;
}
