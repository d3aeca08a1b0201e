/* Runs a statement, "TARGET = EXPRESSION": from the thread's memory of it, or else from its text. */
#include "lib/array/evaluation.h"
#include "lib/array/formula/formula.h"
#include "lib/array/fusion/replay.h"
#include "lib/array/handle.h"
#include "okl/fortran.h"

static const okl_formula_syntax *syntax_of(const okl_formula_reader *reader) {
  return reader->lower_bounds ? &okl_fortran_syntax : &okl_numpy_syntax;
}

static okl_status refuse_target(okl_formula_reader *reader, const char *start) {
  reader->fault = start;
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "a target is a captured array, a view of one, or a pointer to a number");
}

static okl_status compute_array(okl_formula_reader *reader, okl_evaluation evaluation,
                                okl_statement_facts *facts) {
  const char *start = reader->at;
  okl_status status =
      okl_open_for_writing((okl_array *)reader->captures.terms[facts->target].as.array, evaluation.stream);
  if (status != OKL_OK) return status;
  okl_expr *target = syntax_of(reader)->read_target(reader);
  if (!target) return okl_expr_failure;
  facts->device = target->device;
  status = target->kind == OKL_EXPR_STORED
               ? okl_evaluate_into(evaluation, target,
                                   syntax_of(reader)->read_update(reader, target, facts->target))
               : refuse_target(reader, start);
  okl_expr_free(target);
  return status;
}

static okl_status compute_result(okl_formula_reader *reader, okl_evaluation evaluation,
                                 okl_statement_facts *facts) {
  const okl_term *result = &reader->captures.terms[facts->target];
  if (!result->as.result || !okl_is_element_type(result->dtype)) return refuse_target(reader, reader->at);
  reader->at += reader->names[facts->target].length;
  okl_expr *value = syntax_of(reader)->read_update(reader, NULL, facts->target);
  if (!value) return okl_expr_failure;
  if (okl_shape_count(&value->shape) != 1) {
    okl_set_message("cannot assign the shape %s to one number", okl_spell_shape(&value->shape).text);
    okl_expr_free(value);
    return OKL_ERROR_ARGUMENT;
  }
  evaluation.device = facts->device = value->device;
  okl_expr *cell = okl_new_temporary(&evaluation, result->dtype, &value->shape, value->strides);
  okl_status status = cell ? okl_evaluate_into(evaluation, cell, okl_expr_retain(value)) : okl_expr_failure;
  okl_expr_free(value);
  return okl_read_expr(evaluation, okl_unless_failed(cell, status), result->as.result);
}

static bool has_pending(okl_captures captures) {
  for (int i = 0; i < captures.count; ++i)
    if (captures.terms[i].kind == OKL_TERM_ARRAY && okl_is_pending(captures.terms[i].as.array)) return true;
  return false;
}

static __attribute__((noinline)) okl_status compute(okl_stream *stream, const char *text,
                                                    okl_captures captures, const int64_t *const *lower_bounds,
                                                    okl_statement_key *key) {
  okl_formula_reader reader;
  okl_status status = okl_open_formula(&reader, text, captures);
  if (status != OKL_OK) return status;
  reader.is_statement = true;
  reader.lower_bounds = lower_bounds;
  okl_statement_facts facts = {.target = syntax_of(&reader)->peek_capture(&reader)};
  okl_term_kind kind = facts.target < 0 ? OKL_TERM_NUMBER : captures.terms[facts.target].kind;
  okl_evaluation evaluation = {
      .stream = stream, .recording = okl_start_recording(key), .has_bounds = lower_bounds != NULL};
  bool locks = has_pending(captures);
  if (locks) okl_lock_held();
  if (kind == OKL_TERM_ARRAY) status = compute_array(&reader, evaluation, &facts);
  else
    status = kind == OKL_TERM_RESULT ? compute_result(&reader, evaluation, &facts)
                                     : refuse_target(&reader, reader.at);
  if (locks) okl_unlock_held();
  status = okl_close_formula(&reader, status);
  facts.inspected = reader.inspected;
  okl_end_recording(evaluation.recording, status == OKL_OK ? &facts : NULL);
  return status;
}

static inline okl_status replay_or_compute(okl_stream *stream, const char *text, const okl_captures *captures,
                                           const int64_t *const *lower_bounds) {
  okl_statement_key key;
  okl_status status;
  okl_describe_text(&key, text, captures, lower_bounds);
  return okl_replay(stream, &key, &status) ? status : compute(stream, text, *captures, lower_bounds, &key);
}

okl_status okl_compute_terms(okl_stream *stream, const char *text, okl_captures captures) {
  return replay_or_compute(stream, text, &captures, NULL);
}

okl_status okl_compute_fortran(okl_stream *stream, const char *text, okl_captures captures,
                               const int64_t *const *lower_bounds) {
  static const int64_t *const from_1[OKL_MAX_CAPTURES];
  return replay_or_compute(stream, text, &captures, lower_bounds ? lower_bounds : from_1);
}
