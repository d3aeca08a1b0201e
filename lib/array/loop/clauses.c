/* Reads what a parallel loop says of its captures: their names and types, and the list of reductions. */
#include "lib/array/loop/loop.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"

static const okl_loop_operator operators[] = {
    {"sum", "$0 += $1", "0", .highest_kind = OKL_KIND_COMPLEX},
    {"product", "$0 *= $1", "1", .highest_kind = OKL_KIND_COMPLEX},
    {"min", "$0 = std::min($0, $1)", NULL, OKL_REDUCE_MIN, OKL_KIND_REAL},
    {"max", "$0 = std::max($0, $1)", NULL, OKL_REDUCE_MAX, OKL_KIND_REAL},
    {"all", "$0 &= $1 != 0", "1", .highest_kind = OKL_KIND_INTEGER},
    {"any", "$0 |= $1 != 0", "0", .highest_kind = OKL_KIND_INTEGER},
    {"bit_and", "$0 &= $1", "-1", .highest_kind = OKL_KIND_INTEGER},
    {"bit_or", "$0 |= $1", "0", .highest_kind = OKL_KIND_INTEGER},
    {"bit_xor", "$0 ^= $1", "0", .highest_kind = OKL_KIND_INTEGER},
};

static const char *after_blanks(const char *text) { return text + strspn(text, BLANKS); }
static okl_word word_between(const char *start, const char *end) {
  return (okl_word){(int)(end - start), start};
}

#define refuse_variable(variable, words, ...)                                                                \
  okl_fail(OKL_ERROR_ARGUMENT, "'%.*s' " words, (variable)->name.length, (variable)->name.text, __VA_ARGS__)

/* ---- Names ---- */

/* Takes the type out of each OKL_STRUCT(type, value) and its like, and blanks all but the value in `plain`.
 */
static void read_types(okl_captures captures, char *plain, okl_loop_variable *variables) {
  const char *at = captures.names;
  for (int i = 0; i < captures.count && *at; ++i) {
    at = after_blanks(at + (i > 0));
    okl_word macro = okl_identifier_at(at);
    const char *open = after_blanks(at + macro.length);
    if (*open == '(' && (okl_word_is(macro, "OKL_STRUCT") || okl_word_is(macro, "OKL_STRUCT_RESULT") ||
                         okl_word_is(macro, "OKL_TYPED"))) {
      const char *comma = okl_skip_balanced(open + 1, ','), *close = okl_skip_balanced(open + 1, ')');
      if (*comma != ',' || !*close) return;
      variables[i].type = word_between(open + 1, comma);
      memset(plain + (at - captures.names), ' ', (size_t)(comma + 1 - at));
      plain[close - captures.names] = ' ';
    }
    at = okl_skip_balanced(at, ',');
  }
}

static okl_status read_names(okl_captures captures, okl_loop_variable *variables) {
  char *plain = strdup(captures.names);
  if (!plain) return okl_fail_no_memory();
  read_types(captures, plain, variables);
  okl_word names[OKL_MAX_CAPTURES];
  okl_status status = okl_capture_names((okl_captures){plain, captures.count, captures.terms}, names);
  for (int i = 0; i < captures.count && status == OKL_OK; ++i)
    variables[i].name = (okl_word){names[i].length, captures.names + (names[i].text - plain)};
  free(plain);
  return status;
}

static int find_variable(const okl_loop_launch *launch, const okl_loop_variable *variables, okl_word name) {
  for (int i = 0; i < launch->captures.count; ++i)
    if (okl_same_word(variables[i].name, name)) return i;
  return -1;
}

static okl_status check_indices(const okl_loop_launch *launch, const okl_loop_variable *variables) {
  for (int place = 0; place < launch->form.rank; ++place) {
    const char *index = launch->ranges[place]->index;
    okl_word name = okl_identifier_at(index);
    if (!name.length || index[name.length])
      return okl_fail(OKL_ERROR_ARGUMENT, "\"%s\" is no name for a loop's index", index);
    bool is_taken = find_variable(launch, variables, name) >= 0;
    for (int other = 0; other < place; ++other) is_taken |= okl_word_is(name, launch->ranges[other]->index);
    if (is_taken)
      return okl_fail(OKL_ERROR_ARGUMENT, "the index '%s' has the name of another, or of a captured value",
                      index);
  }
  return OKL_OK;
}

/* ---- Reductions ---- */

/* Reads FUNCTION(NAME) or FUNCTION(NAME, IDENTITY), and returns what follows it; or NULL. */
static const char *read_reduction(const char *at, okl_loop_variable *out) {
  *out = (okl_loop_variable){.function = okl_identifier_at(at)};
  at = after_blanks(at + out->function.length);
  if (!out->function.length || *at != '(') return NULL;
  out->name = okl_identifier_at(after_blanks(at + 1));
  at = after_blanks(out->name.text + out->name.length);
  if (*at == ',') {
    const char *identity = after_blanks(at + 1);
    out->identity = word_between(identity, at = okl_skip_balanced(identity, ')'));
  }
  return out->name.length && *at == ')' ? after_blanks(at + 1) : NULL;
}

static okl_status choose_operator(okl_loop_variable *variable, const okl_capture_form *form) {
  okl_word function = variable->function;
  for (size_t i = 0; i < sizeof operators / sizeof *operators; ++i)
    if (okl_word_is(function, operators[i].name)) variable->built_in = &operators[i];
  if (!variable->built_in)
    return refuse_variable(
        variable,
        "is reduced by '%.*s', which needs an identity, since it is not sum, product, min, "
        "max, all, any, bit_and, bit_or or bit_xor",
        function.length, function.text);
  bool is_number = okl_is_element_type(form->scalar) && form->count == 1;
  if (is_number && okl_kind_of(form->scalar) <= variable->built_in->highest_kind) return OKL_OK;
  return refuse_variable(variable, "is %s, which %s cannot reduce",
                         is_number ? okl_array_dtype_name(form->scalar) : "a struct",
                         variable->built_in->name);
}

static okl_status add_reduction(const okl_loop_launch *launch, okl_loop_variable *variables,
                                const okl_loop_variable *clause) {
  const char *list = launch->body.reductions;
  int index = find_variable(launch, variables, clause->name);
  if (index < 0) return refuse_variable(clause, "is reduced in \"%s\", but is not captured", list);
  okl_loop_variable *variable = &variables[index];
  const okl_capture_form *form = &launch->form.captures[index];
  if (okl_is_reduced(variable)) return refuse_variable(clause, "is reduced twice in \"%s\"", list);
  if (form->kind != OKL_TERM_RESULT && (form->kind != OKL_TERM_ARRAY || form->rank || form->read_only))
    return refuse_variable(
        clause, "is reduced in \"%s\", so capture its address, or a writable array of rank 0", list);
  variable->function = clause->function;
  variable->identity = clause->identity;
  return clause->identity.length ? OKL_OK : choose_operator(variable, form);
}

static okl_status read_reductions(const okl_loop_launch *launch, okl_loop_variable *variables) {
  const char *list = launch->body.reductions ? launch->body.reductions : "";
  okl_status status = OKL_OK;
  for (const char *at = after_blanks(list); *at && status == OKL_OK;) {
    okl_loop_variable clause;
    const char *end = read_reduction(at, &clause);
    if (!end || (*end && *end != ','))
      return okl_fail(OKL_ERROR_ARGUMENT,
                      "expected a reduction such as sum(total) or merge(best, IDENTITY), but found \"%s\"",
                      at);
    status = add_reduction(launch, variables, &clause);
    at = after_blanks(end + (*end == ','));
  }
  return status;
}

/* ---- All of it ---- */

static okl_status check_variable(const okl_loop_variable *variable, const okl_capture_form *form) {
  if (form->kind == OKL_TERM_RESULT && !okl_is_reduced(variable))
    return refuse_variable(variable,
                           "is an address on the host, so a reduction such as sum(%.*s) must name it",
                           variable->name.length, variable->name.text);
  if (form->kind == OKL_TERM_ARRAY && variable->type.length)
    return refuse_variable(variable, "is an array of %s, and takes no other type",
                           okl_array_dtype_name(form->scalar));
  if (variable->type.length || (okl_is_element_type(form->scalar) && form->count == 1)) return OKL_OK;
  return refuse_variable(variable, "has no type that the body could know; capture it as %s(TYPE, %.*s)",
                         form->kind == OKL_TERM_MEMORY   ? "OKL_TYPED"
                         : form->kind == OKL_TERM_RESULT ? "OKL_STRUCT_RESULT"
                                                         : "OKL_STRUCT",
                         variable->name.length, variable->name.text);
}

okl_status okl_read_clauses(const okl_loop_launch *launch, okl_loop_variable variables[OKL_MAX_CAPTURES]) {
  memset(variables, 0, OKL_MAX_CAPTURES * sizeof *variables);
  okl_status status = launch->captures.count ? read_names(launch->captures, variables) : OKL_OK;
  if (status == OKL_OK) status = check_indices(launch, variables);
  if (status == OKL_OK) status = read_reductions(launch, variables);
  for (int i = 0; i < launch->captures.count && status == OKL_OK; ++i)
    status = check_variable(&variables[i], &launch->form.captures[i]);
  return status;
}
