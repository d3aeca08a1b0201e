/* Chooses among the functions and templates of one name, by the rules of C++. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"

enum { MOST_OVERLOADS = 256 };

const okl_overload *okl_add_overload(okl_parser *parser, okl_overload added, const okl_overload *others) {
  int count = 0;
  for (const okl_overload *other = others; other; other = other->next, ++count)
    if (other->function == added.function) return others;
  if (count == MOST_OVERLOADS)
    okl_fatal(parser->unit, added.function->location, "'%s' has more than %d overloads",
              added.function->name->text, MOST_OVERLOADS);
  added.next = others;
  return (const okl_overload *)okl_arena_copy(parser->arena, &added, sizeof added);
}

const okl_overload *okl_join_overloads(okl_parser *parser, const okl_overload *added,
                                       const okl_overload *others) {
  for (; added; added = added->next) {
    okl_spend(parser, MOST_OVERLOADS);
    others = okl_add_overload(parser, *added, others);
  }
  return others;
}

void okl_bind_function(okl_parser *parser, okl_overload added) {
  okl_symbol *function = added.function;
  const okl_binding *here = okl_bound_here(parser, function->name);
  const okl_overload *others = here ? here->overloads : NULL, *all = okl_add_overload(parser, added, others);
  if (all != others)
    okl_bind(parser, (okl_binding){.kind = OKL_BINDING_SYMBOL,
                                   .name = (okl_name *)function->name,
                                   .location = function->location,
                                   .symbol = function,
                                   .overloads = all});
}

const okl_type *okl_cpp_type_of(const okl_node *node) {
  bool is_operator = node->kind == OKL_NODE_BINARY || node->kind == OKL_NODE_UNARY;
  bool is_truth = node->kind == OKL_NODE_AND || node->kind == OKL_NODE_OR ||
                  (is_operator && (okl_is_comparison(node->op) || node->op == OKL_NOT));
  return is_truth ? okl_scalar_type(OKL_BOOL) : node->type;
}

typedef struct candidate {
  okl_symbol *function;
  okl_instance *instance; /* If it comes from a template. */
  okl_fit *fits;          /* Of each argument. */
} candidate;

static bool is_viable(okl_parser *parser, candidate *it, okl_node_list arguments) {
  const okl_type *type = it->function->type;
  if (arguments.count > type->parameter_count || !okl_has_defaults(parser, it->function, arguments.count))
    return false;
  it->fits = okl_arena_array(parser->arena, okl_fit, arguments.count);
  for (int i = 0; i < arguments.count; ++i)
    if ((it->fits[i] = okl_fit_of(parser, type->parameters[i], arguments.items[i])) == OKL_FITS_NOT)
      return false;
  return true;
}

/* Negative if `a` takes the argument better than `b` does. Of two references, the less qualified wins. */
static int compare_at(const candidate *a, const candidate *b, int position) {
  const okl_type *first = a->function->type->parameters[position],
                 *second = b->function->type->parameters[position];
  if (a->fits[position] != b->fits[position]) return (int)a->fits[position] - (int)b->fits[position];
  if (first->kind != OKL_TYPE_REFERENCE || second->kind != OKL_TYPE_REFERENCE) return 0;
  return (int)(okl_element_type(first->base)->qualifiers & OKL_CONST) -
         (int)(okl_element_type(second->base)->qualifiers & OKL_CONST);
}

static bool beats(const candidate *a, const candidate *b, int argument_count) {
  bool is_better = !a->instance && b->instance;
  for (int i = 0; i < argument_count; ++i) {
    int order = compare_at(a, b, i);
    if (order > 0) return false;
    is_better |= order < 0;
  }
  return is_better;
}

static const candidate *find_best(const candidate *candidates, int count, int argument_count) {
  const candidate *best = candidates;
  for (int i = 1; i < count; ++i)
    if (beats(&candidates[i], best, argument_count)) best = &candidates[i];
  for (int i = 0; i < count; ++i)
    if (&candidates[i] != best && !beats(best, &candidates[i], argument_count)) return NULL;
  return best;
}

static okl_node *reject_call(okl_parser *parser, const okl_token *name, const okl_overload *overloads,
                             okl_node_list arguments, bool is_ambiguous) {
  okl_text types = {.arena = parser->arena};
  okl_each (argument, &arguments)
    okl_text_format(&types, "%s%s", types.length ? ", " : "", okl_type_name(parser->unit, (*argument)->type));
  okl_node *wrong = okl_reject(
      parser, name->location, "%s '%s' takes (%s)%s", is_ambiguous ? "more than one" : "no", name->name->text,
      okl_text_string(&types), is_ambiguous ? " equally well; cast the arguments" : "");
  for (; overloads; overloads = overloads->next)
    okl_note(parser->unit, overloads->function->location, "one is declared here%s",
             overloads->generic ? ", as a template; its arguments can be written between '<' and '>'" : "");
  return wrong;
}

okl_node *okl_call_overloaded(okl_parser *parser, const okl_token *name, const okl_overload *overloads) {
  bool names_template = okl_at(parser, '<');
  okl_template_arguments written =
      names_template ? okl_parse_template_arguments(parser) : (okl_template_arguments){0};
  if (!okl_at(parser, '('))
    return okl_reject(parser, name->location, "'%s' is overloaded or a template, so it can only be called",
                      name->name->text);
  okl_node_list arguments = okl_parse_arguments(parser);
  okl_each (argument, &arguments)
    if (okl_is_wrong(*argument)) return *argument;
  if (parser->stuck_at) return okl_wrong_expression(parser, name->location);

  OKL_LIST(candidate) viable = {0};
  for (const okl_overload *overload = overloads; overload; overload = overload->next) {
    candidate next = {.function = names_template ? NULL : overload->function};
    if (overload->generic) {
      next.instance = okl_match_template(parser, overload->generic, written, arguments);
      next.function = next.instance ? next.instance->function : NULL;
    }
    if (next.function && is_viable(parser, &next, arguments)) okl_push(parser->arena, &viable, next);
  }
  const candidate *best = viable.count ? find_best(viable.items, viable.count, arguments.count) : NULL;
  if (!best) return reject_call(parser, name, overloads, arguments, viable.count);
  if (best->instance) okl_define_instance(parser, best->instance, name->location);
  return okl_check_call(parser, okl_make_variable(parser->unit, best->function, name->location), arguments);
}
