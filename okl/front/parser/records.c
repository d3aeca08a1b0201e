/* The grammar of structs, unions and enumerations, and their tags. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/statements.h"

#include <inttypes.h>

static void parse_bit_width(okl_parser *parser, okl_member *member) {
  okl_location where = parser->token->location;
  int64_t bits;
  if (!okl_parse_integer(parser, "a bit-field's width", &bits) || member->type->kind == OKL_TYPE_ERROR)
    return;
  int least = member->name != NULL,
      most = member->type->scalar == OKL_BOOL ? 1 : 8 * okl_scalar_bytes(member->type->scalar);
  if (!okl_is_integer_type(member->type)) {
    okl_reject(parser, member->location, "a bit-field needs an integer type");
  } else if (bits < least || bits > most) {
    okl_reject(parser, where, "this bit-field's width must be from %d to %d, not %" PRId64, least, most,
               bits);
  } else {
    member->is_bit_field = true;
    member->bits = (int)bits;
  }
}

/* Returns why no member can have the type, or NULL. */
static const char *member_problem(const okl_parser *parser, const okl_record *record, const okl_type *type) {
  if (type->kind == OKL_TYPE_FUNCTION)
    return "is a function, but OKL has no methods; pass the struct to a helper";
  if (type->kind == OKL_TYPE_REFERENCE) return "cannot be a reference; use a pointer";
  if (okl_is_variably_modified(type)) return "needs a constant size";
  bool is_last = okl_at(parser, ';') && okl_after(parser->token)->kind == '}';
  bool is_flexible = type->kind == OKL_TYPE_ARRAY && is_last && record->members.count && !record->is_union;
  return okl_is_complete(type) || is_flexible ? NULL : "has an incomplete type";
}

static void parse_member(okl_parser *parser, okl_record *record, const okl_specifiers *specifiers) {
  okl_declarator declarator;
  okl_parse_declarator(parser, specifiers, okl_at(parser, ':') ? NULL : "a member's name", &declarator);
  okl_allow_attributes(parser, &declarator.attributes, OKL_POINTER_ATTRIBUTES | OKL_DIM_ATTRIBUTES);
  okl_member member = {.name = declarator.name, .location = declarator.location};
  member.dim = okl_finish_dim(parser, &declarator.attributes, declarator.type);
  member.type = okl_apply_pointer_attributes(parser, &declarator.attributes, declarator.type);
  const char *problem = member.name ? member_problem(parser, record, member.type) : NULL;
  if (problem) {
    okl_syntax_error(parser, member.location, "the member '%s' %s", member.name->text, problem);
    member.type = okl_error_type();
  }
  if (okl_accept(parser, ':')) parse_bit_width(parser, &member);
  if (okl_at(parser, '='))
    okl_syntax_error(parser, parser->token->location,
                     "a member cannot have a default value; initialise each variable with braces");
  okl_push(parser->arena, &record->members, member);
}

static void add_anonymous_member(okl_parser *parser, okl_record *record, const okl_type *type) {
  const okl_name *name =
      okl_intern_string(parser->unit, okl_format(parser->arena, "anonymous_%d", ++parser->anonymous_members));
  okl_push(
      parser->arena, &record->members,
      (okl_member){.name = name, .type = type, .location = type->record->location, .is_anonymous = true});
}

static void parse_member_declaration(okl_parser *parser, okl_record *record) {
  if (okl_accept(parser, ';')) return;
  if (okl_keyword_of(parser->token) == OKL_KEYWORD_STATIC_ASSERT) {
    okl_parse_static_assert(parser);
    return;
  }
  okl_specifiers specifiers = {0};
  okl_parse_specifiers(parser, &specifiers);
  okl_require_plain_type(parser, &specifiers, "a member");
  const okl_record *inner = specifiers.type->record;
  if (!okl_at(parser, ';')) {
    do parse_member(parser, record, &specifiers);
    while (okl_accept(parser, ','));
  } else if (inner && inner->complete && !inner->name) {
    add_anonymous_member(parser, record, specifiers.type);
  }
  okl_expect(parser, ';');
}

static void parse_members(okl_parser *parser, okl_record *record) {
  int errors_before = parser->unit->error_count;
  okl_record parsed = *record; /* A member's own declaration must not find the record half made. */
  okl_descend(parser);
  while (!okl_at(parser, '}') && !okl_at(parser, OKL_TOKEN_END)) {
    const okl_token *start = parser->token;
    int count = parsed.members.count;
    parse_member_declaration(parser, &parsed);
    if (parsed.members.count > count)
      parsed.members.items[count].comment =
          okl_join_comments(parser, okl_comments_before(parser, start).leading,
                            okl_comments_before(parser, parser->token).trailing);
    okl_recover(parser, start);
  }
  okl_ascend(parser);
  okl_expect(parser, '}');
  if (record->complete) {
    okl_reject(parser, record->location, "'%s' is defined inside itself", record->name->text);
    return;
  }
  record->members = parsed.members;
  okl_define_members(parser, record);
  if (!okl_map_get(&parser->members, record) && parser->unit->error_count == errors_before)
    okl_reject(parser, record->location, "a struct or union needs at least one member");
}

static void bind_tag(okl_parser *parser, const okl_token *tag, const okl_type *type,
                     okl_namespace *enumerators) {
  okl_binding binding = {.kind = OKL_BINDING_TAG,
                         .name = tag->name,
                         .location = tag->location,
                         .type = type,
                         .space = enumerators};
  okl_bind(parser, binding);
  /* The bare name stands for the type too, unless that would change what a C program means. */
  const okl_binding *other = tag->name->binding;
  binding.kind = OKL_BINDING_BARE_TAG;
  bool is_member = parser->space->parent && !parser->function && !okl_bound_here(parser, tag->name);
  if (!other || other->kind == OKL_BINDING_BARE_TAG || is_member) okl_bind(parser, binding);
}

static okl_keyword keyword_for(const okl_type *type) {
  return !type->record ? OKL_KEYWORD_ENUM : type->record->is_union ? OKL_KEYWORD_UNION : OKL_KEYWORD_STRUCT;
}

/* The earlier declaration that `keyword tag` refers to, or NULL. A definition makes a new type in an inner
 * scope. */
static const okl_binding *find_tag(okl_parser *parser, okl_keyword keyword, const okl_token *tag) {
  const okl_binding *found = tag ? okl_map_get(&parser->tags, tag->name) : NULL;
  bool defines = okl_at(parser, '{');
  if (!found || ((defines || okl_at(parser, ';')) && found->scope_depth != parser->scope_depth)) return NULL;
  if (keyword_for(found->type) != keyword)
    okl_reject(parser, tag->location, "'%s' is the tag of another kind of type", tag->name->text);
  else if (defines && (!found->type->record || found->type->record->complete))
    okl_report_redefinition(parser, tag->name, tag->location, found->location);
  else return found;
  return NULL;
}

static const okl_token *parse_tag(okl_parser *parser) {
  okl_skip_decorations(parser);
  if (okl_at(parser, '{') || okl_at(parser, ':')) return NULL;
  if (okl_after(parser->token)->kind == OKL_TOKEN_NAME && okl_refuse_feature(parser)) return NULL;
  return okl_expect_identifier(parser, "a tag or '{'");
}

const okl_type *okl_parse_record(okl_parser *parser) {
  const okl_token *keyword = okl_take(parser);
  ++parser->open_records;
  const okl_token *tag = parse_tag(parser);
  if (okl_at(parser, ':'))
    okl_syntax_error(parser, parser->token->location, "OKL has no base types; make the base a member");
  const okl_binding *known = find_tag(parser, okl_keyword_of(keyword), tag);
  const okl_type *type =
      known ? known->type : okl_new_record(parser, tag ? tag->name : NULL, keyword->location);
  type->record->is_union = okl_keyword_of(keyword) == OKL_KEYWORD_UNION;
  if (tag && !known) bind_tag(parser, tag, type, NULL);
  if (okl_accept(parser, '{')) {
    parse_members(parser, type->record);
    okl_skip_decorations(parser);
  }
  --parser->open_records;
  return type;
}

static void parse_enumerators(okl_parser *parser, const okl_type *type, okl_namespace *space) {
  int64_t value = 0;
  do {
    const okl_token *name = okl_expect_identifier(parser, "an enumerator");
    if (!name) return;
    if (okl_accept(parser, '=')) okl_parse_integer(parser, "an enumerator's value", &value);
    if (okl_convert((okl_value){.i = value}, OKL_I64, type->scalar).i != value) {
      okl_reject(parser, name->location, "the value of '%s' does not fit '%s'", name->name->text,
                 okl_type_name(parser->unit, type));
      value = 0;
    }
    okl_bind(parser, (okl_binding){.kind = OKL_BINDING_ENUMERATOR,
                                   .name = name->name,
                                   .location = name->location,
                                   .value = value,
                                   .scalar = type->scalar});
    okl_map_put(parser->arena, &space->by_name, name->name, name->name->binding);
    value = (int64_t)((uint64_t)value + 1);
  } while (okl_accept(parser, ',') && !okl_at(parser, '}'));
  okl_expect(parser, '}');
}

static const okl_type *parse_underlying_type(okl_parser *parser) {
  if (!okl_at(parser, ':') || !okl_starts_type(parser, parser->token + 1)) return okl_scalar_type(OKL_I32);
  okl_location where = okl_take(parser)->location;
  okl_specifiers specifiers = {0};
  okl_descend(parser);
  okl_parse_specifiers(parser, &specifiers);
  okl_ascend(parser);
  if (okl_is_integer_type(specifiers.type)) return okl_scalar_type(specifiers.type->scalar);
  okl_reject(parser, where, "an enumeration's type must be an integer");
  return okl_scalar_type(OKL_I32);
}

const okl_type *okl_parse_enum(okl_parser *parser) {
  okl_take(parser);
  bool is_scoped = (okl_is_word(parser->token, "class") || okl_is_word(parser->token, "struct")) &&
                   parser->token[1].kind == OKL_TOKEN_NAME && okl_take(parser);
  const okl_token *tag = parse_tag(parser);
  const okl_type *type = parse_underlying_type(parser);
  const okl_binding *known = find_tag(parser, OKL_KEYWORD_ENUM, tag);
  if (!okl_accept(parser, '{')) {
    if (!tag) okl_expect(parser, '{');
    else if (!known) okl_report_undeclared(parser, tag, OKL_USED_AS_TYPE);
    return known ? known->type : type;
  }
  okl_namespace *space = okl_new_namespace(parser);
  if (tag) bind_tag(parser, tag, type, space);
  if (is_scoped) okl_enter_scope(parser);
  parse_enumerators(parser, type, space);
  if (is_scoped) okl_leave_scope(parser);
  return type;
}
