/* Scopes. A name points at its innermost declaration, so looking it up takes no search. */
#include "okl/front/parser/names.h"
#include "okl/front/parser/statements.h"

static void make_visible(okl_parser *parser, okl_name *name, bool is_tag, okl_binding *binding) {
  if (is_tag) okl_map_put(parser->arena, &parser->tags, name, binding);
  else name->binding = binding;
}

void okl_enter_scope(okl_parser *parser) { ++parser->scope_depth; }

void okl_leave_scope(okl_parser *parser) {
  if (parser->jumps) okl_end_guards(parser);
  for (; parser->bindings.count; --parser->bindings.count) {
    okl_binding *binding = parser->bindings.items[parser->bindings.count - 1];
    if (binding->scope_depth < parser->scope_depth) break;
    make_visible(parser, binding->name, binding->kind == OKL_BINDING_TAG, binding->hidden);
  }
  --parser->scope_depth;
}

okl_binding *okl_bound_here(const okl_parser *parser, const okl_name *name) {
  return name->binding && name->binding->scope_depth == parser->scope_depth ? name->binding : NULL;
}

void okl_report_redefinition(okl_parser *parser, const okl_name *name, okl_location where,
                             okl_location first) {
  if (parser->stuck_at) return;
  okl_error(parser->unit, where, "'%s' is already defined", name->text);
  okl_note(parser->unit, first, "the first definition is here");
}

static okl_binding *push_binding(okl_parser *parser, const okl_binding *binding) {
  bool is_tag = binding->kind == OKL_BINDING_TAG;
  okl_binding *added = okl_arena_new(parser->arena, okl_binding);
  *added = *binding;
  added->scope_depth = parser->scope_depth;
  added->hidden = is_tag ? okl_map_get(&parser->tags, binding->name) : binding->name->binding;
  okl_push(parser->arena, &parser->bindings, added);
  make_visible(parser, binding->name, is_tag, added);
  return added;
}

void okl_bind(okl_parser *parser, okl_binding binding) {
  bool is_tag = binding.kind == OKL_BINDING_TAG;
  const okl_binding *rival = is_tag || binding.is_imported ? NULL : okl_bound_here(parser, binding.name);
  if (rival && rival->kind < OKL_BINDING_BARE_TAG && !rival->is_imported &&
      !(rival->overloads && binding.overloads))
    okl_report_redefinition(parser, binding.name, binding.location, rival->location);
  okl_binding *added = push_binding(parser, &binding);
  okl_namespace *space = parser->space;
  if (!space->parent || space->scope_depth != parser->scope_depth) return;
  okl_push(parser->arena, &space->members, added);
  if (!is_tag) okl_map_put(parser->arena, &space->by_name, added->name, added);
}

void okl_enter_namespace(okl_parser *parser, okl_namespace *space) {
  okl_enter_scope(parser);
  parser->space = space;
  okl_spend(parser, space->members.count);
  okl_each (member, &space->members) push_binding(parser, *member);
}

void okl_leave_namespace(okl_parser *parser) {
  okl_leave_scope(parser);
  parser->space = parser->space->parent;
}

static void enter_from_file_scope(okl_parser *parser, okl_namespace *space) {
  if (!space->parent) return;
  enter_from_file_scope(parser, space->parent);
  okl_enter_namespace(parser, space);
}

static void leave_for_file_scope(okl_parser *parser) {
  while (parser->scope_depth) okl_leave_scope(parser);
  parser->space = &parser->global;
}

okl_detour okl_begin_detour(okl_parser *parser, okl_namespace *space, const okl_token *token) {
  okl_descend(parser);
  okl_detour detour = {.before = *parser};
  parser->function = NULL;
  parser->jumps = NULL;
  leave_for_file_scope(parser);
  detour.hidden_count = detour.before.bindings.count - parser->bindings.count;
  detour.hidden = okl_arena_array(parser->arena, okl_binding *, detour.hidden_count);
  for (int i = 0; i < detour.hidden_count; ++i)
    detour.hidden[i] = parser->bindings.items[parser->bindings.count + i];
  okl_spend(parser, detour.hidden_count / 8);

  enter_from_file_scope(parser, space);
  okl_enter_scope(parser);
  parser->token = token;
  parser->open_parentheses = parser->open_records = 0;
  parser->in_dim_extent = parser->in_pattern = false;
  return detour;
}

void okl_end_detour(okl_parser *parser, const okl_detour *detour) {
  leave_for_file_scope(parser);
  for (int i = 0; i < detour->hidden_count; ++i) {
    okl_binding *binding = detour->hidden[i];
    okl_push(parser->arena, &parser->bindings, binding);
    make_visible(parser, binding->name, binding->kind == OKL_BINDING_TAG, binding);
  }
  const okl_parser *before = &detour->before;
  parser->token = before->token;
  parser->previous = before->previous;
  parser->stuck_at = before->stuck_at;
  parser->commented = before->commented;
  parser->scope_depth = before->scope_depth;
  parser->space = before->space;
  parser->function = before->function;
  parser->jumps = before->jumps;
  parser->open_parentheses = before->open_parentheses;
  parser->open_records = before->open_records;
  parser->in_dim_extent = before->in_dim_extent;
  parser->in_pattern = before->in_pattern;
  okl_ascend(parser);
}
