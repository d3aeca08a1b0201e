/* Initialisers. Designators and omitted braces are resolved in a sparse tree of the parts that were given,
 * so the cost follows the text and not the object's size. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct part {
  const okl_type *type;
  okl_location location;
  struct part *whole;
  int64_t position; /* In `whole`. */
  okl_node *value;  /* If one expression gives all of it; else `parts` does. */
  OKL_LIST(struct part *) parts;
  int64_t end;         /* Past the highest position in `parts`. */
  okl_map by_position; /* The first `indexed` parts; needed only once a designator goes back. */
  int indexed;
  int64_t cursor; /* The position that the next initialiser is for. */
} part;

static bool is_union(const okl_type *type) { return type->record && type->record->is_union; }

static int64_t capacity_of(const okl_type *type) {
  if (type->record) return type->record->members.count;
  return type->length == OKL_UNKNOWN_LENGTH ? INT64_MAX : type->length;
}

static void clear(part *it) {
  *it = (part){.type = it->type, .location = it->location, .whole = it->whole, .position = it->position};
}

/* Puts the cursor at `position`, or at the first named member after it. */
static void seek(part *whole, int64_t position) {
  const okl_record *record = whole->type->record;
  while (record && position < record->members.count && !record->members.items[position].name) ++position;
  whole->cursor = position;
}

static void advance(part *whole) {
  seek(whole, is_union(whole->type) ? capacity_of(whole->type) : whole->cursor + 1);
}

static const void *key_of(int64_t position) {
  return (const void *)(uintptr_t)(position + 1); /* NOLINT(performance-no-int-to-ptr) */
}

static part *find_part(okl_parser *parser, part *whole, int64_t position) {
  if (position >= whole->end) return NULL;
  for (; whole->indexed < whole->parts.count; ++whole->indexed) {
    part *next = whole->parts.items[whole->indexed];
    okl_map_put(parser->arena, &whole->by_position, key_of(next->position), next);
  }
  return okl_map_get(&whole->by_position, key_of(position));
}

/* The part at the cursor. */
static part *current_part(okl_parser *parser, part *whole) {
  int64_t position = whole->cursor;
  part *found = find_part(parser, whole, position);
  if (found) return found;
  if (whole->value || is_union(whole->type)) clear(whole);
  const okl_record *record = whole->type->record;
  const okl_type *type = record ? record->members.items[position].type : whole->type->base;
  if (!okl_is_complete(type))
    type =
        okl_reject(parser, parser->token->location, "a member of unknown size cannot be initialised")->type;
  found = okl_arena_new(parser->arena, part);
  *found = (part){.type = type, .location = parser->token->location, .whole = whole, .position = position};
  okl_push(parser->arena, &whole->parts, found);
  whole->cursor = position;
  if (position >= whole->end) whole->end = position + 1;
  return found;
}

/* Each of these moves a cursor to what is designated, and returns the part that has that cursor. */

static part *parse_member_designator(okl_parser *parser, part *whole) {
  const okl_token *name = okl_expect_identifier(parser, "a member's name");
  while (name) {
    const okl_member *member = okl_find_member(parser, whole->type, name);
    if (!member) break;
    whole->cursor = member - whole->type->record->members.items;
    if (!member->is_anonymous) return whole;
    whole = current_part(parser, whole);
  }
  return NULL;
}

static part *parse_index_designator(okl_parser *parser, part *whole) {
  okl_location where = parser->token->location;
  int64_t index;
  bool is_known = okl_parse_integer(parser, "a designator", &index);
  okl_expect(parser, ']');
  if (!is_known) return NULL;
  if (whole->type->kind != OKL_TYPE_ARRAY) {
    okl_reject(parser, where, "'%s' is not an array", okl_type_name(parser->unit, whole->type));
  } else if (index < 0 || index >= capacity_of(whole->type)) {
    okl_reject(parser, where, "index %" PRId64 " is outside '%s'", index,
               okl_type_name(parser->unit, whole->type));
  } else {
    whole->cursor = index;
    return whole;
  }
  return NULL;
}

static bool at_designator(const okl_parser *parser) { return okl_at(parser, '.') || okl_at(parser, '['); }

static part *parse_designation(okl_parser *parser, part *whole) {
  for (;;) {
    whole = okl_take(parser)->kind == '.' ? parse_member_designator(parser, whole)
                                          : parse_index_designator(parser, whole);
    if (!whole || !at_designator(parser)) break;
    whole = current_part(parser, whole);
  }
  if (whole) okl_expect(parser, '=');
  return whole;
}

/* Leaves the inner parts that are full, since their braces were omitted. Returns NULL if `braced` is full
 * too. */
static part *find_room(okl_parser *parser, part *whole, const part *braced) {
  while (whole->cursor >= capacity_of(whole->type)) {
    if (whole == braced) {
      okl_reject(parser, parser->token->location, "too many initialisers for '%s'",
                 okl_type_name(parser->unit, braced->type));
      return NULL;
    }
    whole = whole->whole;
    advance(whole);
  }
  return whole;
}

/* Moves to the `}` of a list that has gone wrong. */
static void skip_list(okl_parser *parser) {
  for (int open = 0; !okl_at(parser, OKL_TOKEN_END) && !okl_at(parser, ';') && (open || !okl_at(parser, '}'));
       okl_take(parser))
    open += okl_at(parser, '{') - okl_at(parser, '}');
}

static bool is_text(const okl_type *type) {
  return type->kind == OKL_TYPE_ARRAY && type->base->kind == OKL_TYPE_SCALAR &&
         okl_size_of(type->base) == 1 && type->base->scalar != OKL_BOOL;
}

/* Whether `value` is for all of an object of this type, rather than for its first part. */
static bool gives_all(const okl_type *type, const okl_node *value) {
  if (!okl_is_aggregate(type) || okl_is_number_type(type) || okl_is_wrong(value)) return true;
  return type->record ? type->record == value->type->record : is_text(type) && value->kind == OKL_NODE_STRING;
}

static void set_value(okl_parser *parser, part *it, okl_node *value) {
  clear(it);
  if (it->type->kind != OKL_TYPE_ARRAY || okl_is_wrong(value)) {
    it->value = okl_convert_to(parser, it->type, value, "in an initialiser");
  } else if (!gives_all(it->type, value)) {
    it->value = okl_reject(parser, value->location, "an array's initialiser needs braces");
  } else {
    it->value = value;
    it->end = value->type->length;
    if (it->end - 1 > capacity_of(it->type))
      okl_reject(parser, value->location, "this string is too long for '%s'",
                 okl_type_name(parser->unit, it->type));
  }
}

static void parse_braces(okl_parser *parser, part *braced);

/* Reads the initialiser for the part at the cursor of `whole`. Returns the part whose cursor is next. */
static part *parse_item(okl_parser *parser, part *whole) {
  part *it = current_part(parser, whole);
  if (okl_at(parser, '{')) {
    parse_braces(parser, it);
  } else {
    okl_node *value = okl_parse_assignment(parser);
    while (!gives_all(it->type, value)) {
      seek(it, 0);
      if (it->cursor >= capacity_of(it->type)) break;
      it = current_part(parser, whole = it);
    }
    set_value(parser, it, value);
  }
  advance(whole);
  return whole;
}

static void parse_list(okl_parser *parser, part *braced) {
  seek(braced, 0);
  part *whole = braced;
  while (!okl_at(parser, '}')) {
    whole = at_designator(parser) ? parse_designation(parser, braced) : find_room(parser, whole, braced);
    if (!whole) break;
    whole = parse_item(parser, whole);
    if (!okl_accept(parser, ',')) return;
  }
  skip_list(parser);
}

/* What stands in the braces of anything but an array, struct or union. A complex number may have its two
 * parts. */
static void parse_lone_value(okl_parser *parser, part *braced) {
  okl_node *value = okl_parse_assignment(parser);
  bool goes_on = okl_at(parser, ',') && okl_after(parser->token)->kind != '}';
  if (goes_on && okl_is_complex(braced->type) && okl_accept(parser, ','))
    value = okl_make_complex(parser, braced->type, value, okl_parse_assignment(parser));
  set_value(parser, braced, value);
}

static bool takes_list(const okl_parser *parser, const okl_type *type) {
  if (okl_is_number_type(type)) return type->record && at_designator(parser);
  return okl_is_aggregate(type) && !(is_text(type) && okl_at(parser, OKL_TOKEN_STRING));
}

static void parse_braces(okl_parser *parser, part *braced) {
  okl_descend(parser);
  clear(braced);
  braced->location = okl_take(parser)->location;
  if (braced->type->kind == OKL_TYPE_ERROR) {
    skip_list(parser);
  } else if (takes_list(parser, braced->type)) {
    parse_list(parser, braced);
  } else if (!okl_at(parser, '}')) {
    if (okl_at(parser, '{')) parse_braces(parser, braced);
    else parse_lone_value(parser, braced);
    if (okl_accept(parser, ',') && !okl_at(parser, '}'))
      okl_syntax_error(parser, parser->token->location, "too many initialisers for '%s'",
                       okl_type_name(parser->unit, braced->type));
  }
  if (!okl_accept(parser, '}')) okl_expected(parser, "',' or '}'");
  okl_ascend(parser);
}

okl_node *okl_zero_initializer(okl_parser *parser, const okl_type *type, okl_location where) {
  okl_unit *unit = parser->unit;
  if (okl_is_aggregate(type)) {
    okl_node *empty = okl_node_new(unit, OKL_NODE_INITIALIZER, okl_unqualified(unit, type), where, NULL);
    if (is_union(type)) empty->member = type->record->members.items;
    return empty;
  }
  return okl_convert_to(parser, type, okl_make_integer(unit, OKL_I32, 0, where), "in an initialiser");
}

static int compare_positions(const void *a, const void *b) {
  int64_t left = (*(part *const *)a)->position, right = (*(part *const *)b)->position;
  return (left > right) - (left < right);
}

static okl_node *build(okl_parser *parser, part *whole) {
  if (whole->value) return whole->value;
  if (!whole->parts.count) return okl_zero_initializer(parser, whole->type, whole->location);
  if (whole->indexed)
    qsort(whole->parts.items, (size_t)whole->parts.count, sizeof(part *), compare_positions);
  okl_children list = okl_begin_node(parser, OKL_NODE_INITIALIZER, okl_unqualified(parser->unit, whole->type),
                                     whole->location);
  int64_t next = 0;
  if (is_union(whole->type))
    list.parent->member = &whole->type->record->members.items[next = whole->parts.items[0]->position];
  okl_each (it, &whole->parts) {
    if ((*it)->position > next) {
      okl_node *gap = okl_node_new(parser->unit, OKL_NODE_GAP, okl_void_type(), (*it)->location, NULL);
      gap->value.i = (*it)->position - next;
      okl_append_child(&list, gap);
    }
    okl_append_child(&list, build(parser, *it));
    next = (*it)->position + 1;
  }
  return list.parent;
}

okl_node *okl_parse_initializer(okl_parser *parser, const okl_type **type) {
  part object = {.type = *type, .location = parser->token->location};
  if (okl_is_variable_array(*type))
    object.type =
        okl_reject(parser, object.location, "an array of run-time size cannot have an initialiser")->type;
  else if ((*type)->record && !okl_is_complete(*type))
    object.type = okl_error_type(); /* The caller's to report. */
  if (okl_at(parser, '{')) parse_braces(parser, &object);
  else set_value(parser, &object, okl_parse_assignment(parser));

  if (object.type->kind == OKL_TYPE_ARRAY && object.type->length == OKL_UNKNOWN_LENGTH) {
    if (!object.end && !object.value)
      okl_reject(parser, object.location, "an array needs a size or at least one initialiser");
    bool fits = object.end && okl_check_array_size(parser, object.type->base, object.end, object.location);
    *type = object.type = okl_array_of(parser->unit, object.type->base, fits ? object.end : 1);
  }
  return okl_check_height(parser, build(parser, &object));
}
