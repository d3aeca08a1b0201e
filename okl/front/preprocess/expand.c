/* Finds macro uses and their arguments, and rescans the results. */
#include "okl/front/preprocess/preprocessor.h"

static bool is_active(const okl_token *token) {
  return token->kind == OKL_TOKEN_NAME && token->name->macro && token->name->macro->is_active;
}

/* Follows the parentheses of an argument list, and tells when `token` closes it. */
static bool closes_list(okl_preprocessor *pp, const okl_token *token, int *depth) {
  if (token->kind == '(') okl_check_nesting(pp, ++*depth, token->location, "parentheses");
  return token->kind == ')' && --*depth == 0;
}

/* Takes an argument list that lies within the top input. Not copying it keeps nested uses small. */
static bool take_list_in_place(okl_preprocessor *pp, okl_token_span *list) {
  okl_token_span *rest = &okl_top_input(pp)->tokens;
  int depth = 1;
  for (const okl_token *token = rest->first; token != rest->end; ++token)
    if (closes_list(pp, token, &depth)) {
      *list = (okl_token_span){rest->first, token};
      rest->first = token + 1;
      return true;
    }
  return false;
}

static bool copy_list(okl_preprocessor *pp, okl_buffer *copy) {
  for (int depth = 1;;) {
    okl_token token;
    if (okl_next_unexpanded(pp, &token) == OKL_TOKEN_END) return false;
    if (closes_list(pp, &token, &depth)) return true;
    if (is_active(&token)) token.flags |= OKL_TOKEN_INERT;
    okl_buffer_add(pp, copy, token);
  }
}

static void add_argument(okl_preprocessor *pp, const okl_token *first, const okl_token *end) {
  okl_push(&pp->unit->arena, &pp->arguments, (okl_argument){.written = {first, end}});
}

/* Adds the arguments to pp->arguments, and returns how many there are. */
static int split_list(okl_preprocessor *pp, const okl_macro *macro, okl_token_span list) {
  if (list.first == list.end && !macro->parameter_count) return 0;
  int count = 1, depth = 0;
  const okl_token *start = list.first;
  for (const okl_token *token = list.first; token != list.end; ++token) {
    if (macro->is_variadic && count == macro->parameter_count) break;
    depth += (token->kind == '(') - (token->kind == ')');
    if (token->kind != ',' || depth) continue;
    add_argument(pp, start, token);
    start = token + 1;
    ++count;
  }
  add_argument(pp, start, list.end);
  if (!macro->is_variadic || count != macro->parameter_count - 1) return count;
  add_argument(pp, list.end, list.end);
  return count + 1;
}

static void report_argument_count(okl_preprocessor *pp, const okl_macro *macro, const okl_token *name,
                                  int given) {
  int needed = macro->parameter_count - macro->is_variadic;
  okl_error(pp->unit, name->location, "macro '%s' takes %s%d argument%s, but is given %d", name->name->text,
            macro->is_variadic ? "at least " : "", needed, needed == 1 ? "" : "s", given);
  okl_note(pp->unit, macro->location, "'%s' is defined here", name->name->text);
}

/* Reads the arguments from their `(` on. A bad use is reported, and gives no tokens. */
static okl_buffer invoke(okl_preprocessor *pp, const okl_macro *macro, const okl_token *name) {
  okl_buffer copy = {0}, result = {0};
  okl_token_span list;
  okl_drop_next(pp);
  if (!take_list_in_place(pp, &list)) {
    if (!copy_list(pp, &copy))
      okl_fatal(pp->unit, name->location, "the arguments of macro '%s' are never closed by ')'",
                name->name->text);
    list = okl_tokens_in(&copy);
  }
  okl_spend_steps(pp, (size_t)(list.end - list.first));

  int first = pp->arguments.count, given = split_list(pp, macro, list);
  if (given > 1 && given == macro->parameter_count + 1 && list.end[-1].kind == ',') {
    okl_warning(pp->unit, list.end[-1].location, "the ',' after the last argument of '%s' is ignored",
                name->name->text);
    --given;
  }
  if (given == macro->parameter_count) result = okl_substitute(pp, macro, name, first);
  else report_argument_count(pp, macro, name, given);
  while (pp->arguments.count > first)
    okl_buffer_release(pp, &pp->arguments.items[--pp->arguments.count].expanded);
  okl_buffer_release(pp, &copy);
  return result;
}

static okl_buffer compute(okl_preprocessor *pp, okl_macro_kind kind, const okl_token *name) {
  enum { STEPS_TO_COMPUTE = 64 };
  okl_spend_steps(pp, STEPS_TO_COMPUTE);
  okl_token token = {.kind = OKL_TOKEN_NUMBER, .location = name->location};
  if (kind == OKL_MACRO_FILE) {
    token.kind = OKL_TOKEN_STRING;
    token.name = okl_intern_string(pp->unit, okl_quote(pp, okl_position_of(pp->unit, name->location).path));
  } else {
    int number = kind == OKL_MACRO_LINE ? okl_position_of(pp->unit, name->location).line : pp->counter++;
    token.name = okl_intern_string(pp->unit, okl_format(&pp->unit->arena, "%d", number));
  }
  okl_buffer result = {0};
  okl_buffer_add(pp, &result, token);
  return result;
}

/* If `name` uses a macro, makes the result the next input and returns true. */
static bool replace(okl_preprocessor *pp, okl_token *name) {
  okl_macro *macro = okl_macro_of(pp, name->name);
  if (macro->is_active) name->flags |= OKL_TOKEN_INERT;
  if (macro->kind == OKL_MACRO_NONE || macro->kind >= OKL_MACRO_PRAGMA || name->flags & OKL_TOKEN_INERT)
    return false;
  if (macro->is_standard && okl_gives_way(pp, name->name)) return false;
  if (macro->kind == OKL_MACRO_FUNCTION && okl_peek(pp).kind != '(') return false;

  okl_buffer result = macro->kind == OKL_MACRO_OBJECT     ? okl_substitute(pp, macro, name, 0)
                      : macro->kind == OKL_MACRO_FUNCTION ? invoke(pp, macro, name)
                                                          : compute(pp, macro->kind, name);
  okl_push_tokens(pp, result, macro);
  okl_check_nesting(pp, pp->macro_depth, name->location, "macros");
  pp->inherited = (okl_token){.flags = name->flags & OKL_TOKEN_LAYOUT, .comment = name->comment};
  return true;
}

okl_token_kind okl_next_expanded(okl_preprocessor *pp, okl_token *out) {
  while (okl_next_unexpanded(pp, out) == OKL_TOKEN_NAME && replace(pp, out)) continue;
  return out->kind;
}

void okl_expand_all(okl_preprocessor *pp, okl_token_span tokens, okl_buffer *out) {
  if (tokens.first == tokens.end) return;
  okl_push_closed(pp, tokens);
  okl_check_nesting(pp, pp->argument_depth, tokens.first->location, "macros");
  okl_need_depth(pp->unit, pp->argument_depth);
  for (okl_token token; okl_next_expanded(pp, &token) != OKL_TOKEN_END;) okl_buffer_add(pp, out, token);
  okl_pop_closed(pp);
}
