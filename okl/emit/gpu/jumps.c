/* Follows jumps. */
#include "okl/emit/gpu/jumps.h"

typedef struct jump_search {
  okl_unit *unit;
  okl_map gotos, labels; /* Those within the statement. */
  const okl_map *all_gotos;
  bool is_closed;
  void (*visit)(okl_node *jump, void *context);
  void *context;
} jump_search;

static int goto_count(const okl_map *gotos, const okl_name *label) {
  const int *count = okl_map_get(gotos, label);
  return count ? *count : 0;
}

static bool note_jump(okl_node *node, void *context) {
  jump_search *search = context;
  okl_arena *arena = &search->unit->arena;
  if (node->kind == OKL_NODE_GOTO) ++*(int *)okl_map_record(arena, &search->gotos, node->label, sizeof(int));
  if (node->kind == OKL_NODE_LABEL) okl_map_put(arena, &search->labels, node->label, node);
  return !node->type;
}

okl_map okl_count_gotos(okl_unit *unit, okl_node *code) {
  jump_search search = {.unit = unit};
  okl_walk(code, note_jump, &search);
  return search.gotos;
}

static void find_crossings(jump_search *search, okl_node *node, bool in_loop, bool in_switch) {
  okl_node_kind kind = node->kind;
  if (kind == OKL_NODE_RETURN || (kind == OKL_NODE_GOTO && !okl_map_get(&search->labels, node->label)) ||
      (kind == OKL_NODE_CONTINUE && !in_loop) || (kind == OKL_NODE_BREAK && !in_loop && !in_switch)) {
    search->is_closed = false;
    if (search->visit) search->visit(node, search->context);
  } else if (kind == OKL_NODE_CASE || kind == OKL_NODE_DEFAULT) {
    search->is_closed &= in_switch;
  } else if (kind == OKL_NODE_LABEL && search->all_gotos) {
    search->is_closed &=
        goto_count(&search->gotos, node->label) >= goto_count(search->all_gotos, node->label);
  } else if (!node->type) {
    okl_each_child (child, node)
      find_crossings(search, child, in_loop || okl_is_plain_loop(node), in_switch || kind == OKL_NODE_SWITCH);
  }
}

static bool search_jumps(jump_search search, okl_node *statement) {
  search.is_closed = true;
  okl_walk(statement, note_jump, &search);
  find_crossings(&search, statement, false, false);
  return search.is_closed;
}

void okl_visit_exits(okl_unit *unit, okl_node *statement, void (*visit)(okl_node *jump, void *context),
                     void *context) {
  search_jumps((jump_search){.unit = unit, .visit = visit, .context = context}, statement);
}

bool okl_is_closed(okl_unit *unit, const okl_map *gotos, okl_node *statement) {
  return search_jumps((jump_search){.unit = unit, .all_gotos = gotos}, statement);
}
