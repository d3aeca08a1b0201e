/* Namespaces, `using`, and qualified names. An open namespace is a scope that remembers its declarations. */
#include "okl/front/parser/functions.h"

static const okl_namespace standard; /* `std` has no members of its own: it leads to the built-in names. */

static const okl_binding *find_in(const okl_namespace *space, const okl_name *name) {
  if (!space) return name->binding;
  if (space->parent || space == &standard) return okl_map_get(&space->by_name, name);
  const okl_binding *binding = name->binding;
  while (binding && binding->scope_depth) binding = binding->hidden;
  return binding;
}

okl_named okl_look_up(okl_parser *parser, const okl_token *token) {
  const okl_namespace *space = token->kind == OKL_TOKEN_SCOPE ? &parser->global : NULL;
  for (token += space != NULL; token->kind == OKL_TOKEN_NAME; token += 2) {
    const okl_binding *binding = find_in(space, token->name);
    bool goes_on = token[1].kind == OKL_TOKEN_SCOPE, is_outermost = !space || !space->parent;
    if (goes_on && is_outermost && okl_is_word(token, "std")) space = &standard;
    else if (goes_on && binding && binding->space) space = binding->space;
    else return (okl_named){token, binding, .may_be_built_in = is_outermost};
  }
  return (okl_named){.token = token};
}

void okl_take_name(okl_parser *parser, okl_named named) {
  while (parser->token != named.token && !parser->stuck_at) okl_take(parser);
  okl_expect_identifier(parser, "a name");
}

okl_namespace *okl_new_namespace(okl_parser *parser) {
  okl_namespace *space = okl_arena_new(parser->arena, okl_namespace);
  *space = (okl_namespace){.parent = parser->space, .scope_depth = parser->space->scope_depth + 1};
  return space;
}

/* Opens a namespace for more declarations, and returns false after a syntax error. */
static bool open_named(okl_parser *parser) {
  const okl_token *name = okl_expect_identifier(parser, "a namespace's name");
  if (!name) return false;
  const okl_binding *earlier = okl_bound_here(parser, name->name);
  bool is_known =
      earlier && earlier->kind == OKL_BINDING_NAMESPACE && earlier->space->parent == parser->space;
  okl_namespace *space = is_known ? earlier->space : okl_new_namespace(parser);
  if (!is_known)
    okl_bind(parser, (okl_binding){.kind = OKL_BINDING_NAMESPACE,
                                   .name = name->name,
                                   .location = name->location,
                                   .space = space});
  okl_check_depth(parser, space->scope_depth, name->location);
  okl_enter_namespace(parser, space);
  return true;
}

/* Returns NULL for `std`, and after reporting a name that is no namespace. */
static okl_namespace *parse_namespace_name(okl_parser *parser) {
  okl_named named = okl_look_up(parser, parser->token);
  okl_take_name(parser, named);
  if (named.binding && named.binding->kind == OKL_BINDING_NAMESPACE) return named.binding->space;
  if (!parser->stuck_at && !okl_is_word(named.token, "std"))
    okl_reject(parser, named.token->location, "'%s' is not a namespace", named.token->name->text);
  return NULL;
}

static void parse_namespace_alias(okl_parser *parser) {
  const okl_token *name = okl_expect_identifier(parser, "a namespace's name");
  okl_expect(parser, '=');
  okl_namespace *space = parse_namespace_name(parser);
  if (space)
    okl_bind(parser, (okl_binding){.kind = OKL_BINDING_NAMESPACE,
                                   .name = name->name,
                                   .location = name->location,
                                   .space = space});
  okl_expect(parser, ';');
}

void okl_parse_namespace(okl_parser *parser) {
  okl_take(parser);
  if (okl_after(parser->token)->kind == '=') {
    parse_namespace_alias(parser);
    return;
  }
  const okl_namespace *outer = parser->space;
  if (!okl_at(parser, '{'))
    while (open_named(parser) && okl_accept(parser, OKL_TOKEN_SCOPE)) continue;
  okl_parse_braced_declarations(parser);
  while (parser->space != outer) okl_leave_namespace(parser);
}

static int common_depth(const okl_namespace *a, const okl_namespace *b) {
  while (a != b) {
    if (a->scope_depth > b->scope_depth) a = a->parent;
    else b = b->parent;
  }
  return a->scope_depth;
}

static bool is_same_thing(const okl_binding *a, const okl_binding *b) {
  if (a->type && b->type) return okl_same_type(a->type, b->type);
  return a->kind == b->kind && a->symbol == b->symbol && a->space == b->space &&
         a->location.position == b->location.position;
}

static int depth_of(const okl_binding *binding) {
  return binding->is_imported ? binding->imported_depth : binding->scope_depth;
}

/* Makes a member visible here, as though it had been declared in the scope at `depth`. */
static void import(okl_parser *parser, okl_binding member, int depth) {
  const okl_binding *rival = member.kind == OKL_BINDING_TAG ? NULL : member.name->binding;
  if (rival && depth_of(rival) > depth) return;
  bool competes = rival && depth_of(rival) == depth;
  if (competes && rival->overloads && member.overloads)
    member.overloads = okl_join_overloads(parser, member.overloads, rival->overloads);
  else if (competes && !is_same_thing(rival, &member))
    member = (okl_binding){.kind = OKL_BINDING_AMBIGUOUS, .name = member.name, .location = member.location};
  member.is_imported = true;
  member.imported_depth = depth;
  okl_bind(parser, member);
}

static void import_all(okl_parser *parser, const okl_namespace *space) {
  if (!space || space == parser->space) return;
  int depth = common_depth(space, parser->space);
  okl_spend(parser, space->members.count);
  okl_each (member, &space->members)
    if ((*member)->kind == OKL_BINDING_TAG || find_in(space, (*member)->name) == *member)
      import(parser, **member, depth);
}

void okl_parse_import(okl_parser *parser) {
  if (okl_is_word(parser->token, "namespace")) {
    okl_take(parser);
    import_all(parser, parse_namespace_name(parser));
    return;
  }
  okl_named named = okl_look_up(parser, parser->token);
  okl_take_name(parser, named);
  if (parser->stuck_at) return;
  if (named.binding) import(parser, *named.binding, parser->scope_depth);
  else if (!named.may_be_built_in || okl_at(parser, OKL_TOKEN_SCOPE))
    okl_report_undeclared(parser, named.token, OKL_USED_AS_VALUE);
}
