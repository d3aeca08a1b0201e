/* The questions and changes of types that several steps share. */
#include "okl/emit/gpu/target.h"
#include "okl/tree/build.h"

enum { MOST_PARTS_SEARCHED = 1024 };

static bool search_parts(const okl_type *type, bool (*test)(const okl_type *), int *budget) {
  type = okl_element_type(type);
  if (--*budget < 0 || test(type)) return true;
  if (type->kind == OKL_TYPE_RECORD)
    okl_each (member, &type->record->members)
      if (search_parts(member->type, test, budget)) return true;
  return false;
}

bool okl_may_hold(const okl_type *type, bool (*test)(const okl_type *part)) {
  return search_parts(type, test, &(int){MOST_PARTS_SEARCHED});
}

const okl_type *okl_box_type(okl_unit *unit, const char *name, const okl_type *contents) {
  okl_record *record = okl_arena_new(&unit->arena, okl_record);
  *record = (okl_record){.name = okl_intern_string(unit, name),
                         .complete = true,
                         .bytes = okl_size_of(contents),
                         .alignment = okl_alignment_of(contents)};
  okl_push(&unit->arena, &record->members,
           (okl_member){.name = okl_intern_string(unit, "value"), .type = okl_unqualified(unit, contents)});
  return okl_copy_type(unit, &(okl_type){.kind = OKL_TYPE_RECORD, .record = record});
}

const okl_type *okl_without_qualifiers(okl_unit *unit, const okl_type *type, unsigned qualifiers) {
  unsigned all = okl_element_type(type)->qualifiers;
  return all & qualifiers ? okl_qualified(unit, okl_unqualified(unit, type), all & ~qualifiers) : type;
}

void okl_force_cast(okl_unit *unit, okl_node *value, const okl_type *type) {
  okl_replace(value, okl_node_new(unit, OKL_NODE_CAST, okl_unqualified(unit, type), value->location,
                                  okl_detach(unit, value)));
}
