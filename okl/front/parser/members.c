/* The members of a struct or union: their offsets, and their names. */
#include "okl/front/parser/declarations.h"

static int64_t round_up(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

okl_type *okl_new_record(okl_parser *parser, const okl_name *name, okl_location where) {
  okl_record *record = okl_arena_new(parser->arena, okl_record);
  *record = (okl_record){.name = name, .location = where};
  return okl_copy_type(parser->unit, &(okl_type){.kind = OKL_TYPE_RECORD, .record = record});
}

/* Places a member at or after `bit` as the System V ABI does, and returns the bit after it. */
static int64_t place_member(okl_member *member, int64_t bit) {
  int64_t unit = 8 * okl_alignment_of(member->type);
  bool fits_in_unit = member->is_bit_field && member->bits && bit % unit + member->bits <= unit;
  if (!fits_in_unit) bit = round_up(bit, unit);
  member->offset = bit / unit * unit / 8;
  return bit + (member->is_bit_field ? member->bits : 8 * okl_size_of(member->type));
}

static void lay_out(okl_parser *parser, okl_record *record) {
  int64_t end = 0;
  record->alignment = 1;
  okl_each (member, &record->members) {
    int64_t member_end = place_member(member, record->is_union ? 0 : end);
    if (member_end > end) end = member_end;
    if (!okl_check_array_size(parser, okl_scalar_type(OKL_U8), end / 8, record->location)) end = 0;
    int64_t alignment = okl_alignment_of(member->type);
    if (member->name && alignment > record->alignment) record->alignment = alignment;
    const okl_type *element = okl_element_type(member->type);
    const okl_record *inner = element->record;
    record->has_const_member |= element->qualifiers & OKL_CONST || (inner && inner->has_const_member);
    record->has_pointer |= okl_holds_pointer(element);
    int depth = member->type->depth + (inner ? inner->depth : 0) + 1;
    if (depth > record->depth) record->depth = depth;
  }
  record->bytes = round_up(round_up(end, 8) / 8, record->alignment);
  okl_check_depth(parser, record->depth, record->location);
}

/* A record's names include those within its anonymous members. Each leads to one of its own members. */
typedef struct member_names {
  okl_map members;
  OKL_LIST(const okl_name *) names;
} member_names;

static void add_name(okl_parser *parser, const okl_record *record, const okl_name *name,
                     const okl_member *member) {
  member_names *known = okl_map_record(parser->arena, &parser->members, record, sizeof *known);
  if (okl_map_get(&known->members, name))
    okl_reject(parser, member->location, "there is already a member named '%s'", name->text);
  okl_map_put(parser->arena, &known->members, name, member);
  okl_push(parser->arena, &known->names, name);
}

void okl_define_members(okl_parser *parser, okl_record *record) {
  okl_each (member, &record->members) {
    const member_names *inner =
        member->is_anonymous ? okl_map_get(&parser->members, member->type->record) : NULL;
    if (inner)
      okl_each (name, &inner->names) add_name(parser, record, *name, member);
    if (member->name) add_name(parser, record, member->name, member);
    if (record->is_vector) /* `x` is also `s0`. */
      add_name(parser, record,
               okl_intern(parser->unit, (char[]){'s', (char)('0' + (member - record->members.items))}, 2),
               member);
  }
  lay_out(parser, record);
  record->complete = true;
}

const okl_member *okl_find_member(okl_parser *parser, const okl_type *type, const okl_token *name) {
  if (!type->record) {
    if (type->kind != OKL_TYPE_ERROR)
      okl_reject(parser, name->location, "'%s' has no members", okl_unqualified_name(parser->unit, type));
    return NULL;
  }
  const member_names *known = okl_map_record(parser->arena, &parser->members, type->record, sizeof *known);
  const okl_member *member = okl_map_get(&known->members, name->name);
  if (member) return member;
  okl_nearest nearest = {.written = name->name->text};
  okl_each (candidate, &known->names) okl_consider(&nearest, (*candidate)->text);
  const char *type_name = okl_unqualified_name(parser->unit, type);
  if (!type->record->complete)
    okl_reject(parser, name->location, "'%s' is declared but not defined, so it has no members", type_name);
  else
    okl_reject(parser, name->location, "'%s' has no member '%s'%s", type_name, name->name->text,
               okl_suggestion(parser->arena, &nearest));
  return NULL;
}
