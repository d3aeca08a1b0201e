/* Gathers facts about the tree for the vectoriser. */
#include "okl/emit/vector/survey.h"

okl_symbol_facts *okl_facts_of(okl_survey *survey, const okl_symbol *symbol) {
  return okl_map_record(&survey->unit->arena, &survey->symbols, symbol, sizeof(okl_symbol_facts));
}

/* As okl_variable_of, but a lane array that lives in scratch counts as its own storage. */
static okl_symbol *owner_of(const okl_node *lvalue) {
  const okl_node *base = okl_base_of(lvalue);
  bool is_lane_array = base->kind == OKL_NODE_VARIABLE && base->symbol->storage == OKL_STORAGE_LANE_ARRAY;
  return is_lane_array ? base->symbol : okl_variable_of(lvalue);
}

static void note_uses(okl_survey *survey, const okl_node *node, bool in_lanes, bool subscripted) {
  bool writes = okl_is_store(node);
  bool takes_address = node->kind == OKL_NODE_ADDRESS || (okl_is_array_decay(node) && !subscripted);
  okl_symbol *owner = writes || takes_address ? owner_of(node->first_child) : NULL;
  if (owner) {
    okl_symbol_facts *facts = okl_facts_of(survey, owner);
    facts->writes += writes;
    facts->address_taken |= takes_address;
  }
  if (node->kind == OKL_NODE_VARIABLE && !in_lanes) okl_facts_of(survey, node->symbol)->used_by_block = true;
  bool innermost = node->kind == OKL_NODE_INNER && okl_is_innermost(node);
  survey->innermost_loops += innermost && !node->loop->attributes->is_ours;
  okl_each_child (child, node) {
    bool first = child == node->first_child;
    note_uses(survey, child, in_lanes || (innermost && !first), first && node->kind == OKL_NODE_INDEX);
  }
}

void okl_survey_block(okl_survey *survey, okl_node *block) { note_uses(survey, block, false, false); }

bool okl_is_fixed_element(okl_survey *survey, const okl_node *node) {
  const okl_node *array = node->first_child;
  if (node->kind != OKL_NODE_INDEX || array->kind != OKL_NODE_VARIABLE || node->type->kind != OKL_TYPE_SCALAR)
    return false;
  const okl_type *type = array->symbol->type;
  const okl_symbol_facts *facts = okl_facts_of(survey, array->symbol);
  return array->symbol->storage == OKL_STORAGE_PARAMETER && type->qualifiers & OKL_RESTRICT &&
         (type->base->qualifiers & (OKL_CONST | OKL_VOLATILE)) == OKL_CONST && !facts->writes &&
         !facts->address_taken;
}

static const char *obstacle_at(const okl_node *node, const okl_node *parent, const okl_node *grandparent) {
  switch (node->kind) {
  case OKL_NODE_MEMBER: return node->member->is_bit_field ? "it uses a bit-field" : NULL;
  case OKL_NODE_DECLARE:
    return okl_size_of(node->symbol->type) ? NULL : "it declares an array of run-time size";
  case OKL_NODE_CALL: return okl_callee_of(node) ? NULL : "it calls through a pointer";
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT:
    return grandparent && grandparent->kind == OKL_NODE_SWITCH ? NULL
                                                               : "a case label is in a nested statement";
  case OKL_NODE_LABEL:
    return grandparent && grandparent->kind == OKL_NODE_SWITCH ? "a label stands among cases" : NULL;
  case OKL_NODE_VARIABLE:
    return node->symbol->storage == OKL_STORAGE_FUNCTION && parent->kind != OKL_NODE_CALL
               ? "it takes the address of a function"
               : NULL;
  case OKL_NODE_ATOMIC: {
    const okl_node *statement = node->first_child;
    bool update = statement->kind == OKL_NODE_EXPRESSION && statement->first_child->kind == OKL_NODE_UPDATE;
    return update ? NULL : "an @atomic statement needs a lock";
  }
  default: return NULL;
  }
}

typedef struct obstacle_search {
  okl_arena *arena;
  okl_function_facts *facts;
  okl_map labels_ahead; /* The labels that a goto here may reach: later ones in enclosing lists. */
} obstacle_search;

static void find_obstacle(obstacle_search *search, const okl_node *node, const okl_node *parent,
                          const okl_node *grandparent) {
  if (search->facts->obstacle) return;
  search->facts->obstacle_location = node->location;
  search->facts->obstacle = obstacle_at(node, parent, grandparent);
  if (node->kind == OKL_NODE_GOTO && !okl_map_get(&search->labels_ahead, node->label))
    search->facts->obstacle = "a goto leads backwards or into a statement";
  if (node->kind == OKL_NODE_LABEL) okl_map_put(search->arena, &search->labels_ahead, node->label, NULL);
  okl_each_child (child, node)
    if (child->kind == OKL_NODE_LABEL) okl_map_put(search->arena, &search->labels_ahead, child->label, child);
  okl_each_child (child, node) find_obstacle(search, child, node, parent);
}

okl_function_facts *okl_survey_body(okl_survey *survey, okl_node *body, bool is_helper) {
  okl_function_facts *facts = okl_map_get(&survey->bodies, body);
  if (facts) return facts;
  okl_arena *arena = &survey->unit->arena;
  facts = okl_map_record(arena, &survey->bodies, body, sizeof *facts);
  find_obstacle(&(obstacle_search){.arena = arena, .facts = facts}, body, body, NULL);
  if (is_helper) note_uses(survey, body, true, false);
  return facts;
}

bool okl_count_loop(okl_survey *survey, const okl_node *loop, okl_counted_loop *out) {
  if (!okl_read_counted_loop(loop, out)) return false;
  const okl_symbol_facts *facts = okl_facts_of(survey, out->index);
  return facts->writes == 1 && !facts->address_taken;
}
