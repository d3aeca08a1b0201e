/* Declarations of variables, constants and type names, at file scope and in blocks. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"
#include "okl/front/parser/statements.h"

okl_symbol *okl_symbol_for(okl_parser *parser, const okl_declarator *declarator, okl_storage storage) {
  okl_symbol *symbol = okl_arena_new(parser->arena, okl_symbol);
  *symbol = (okl_symbol){.name = declarator->name,
                         .type = declarator->type,
                         .storage = storage,
                         .location = declarator->location};
  return symbol;
}

void okl_bind_symbol(okl_parser *parser, okl_symbol *symbol) {
  okl_bind(parser, (okl_binding){.kind = OKL_BINDING_SYMBOL,
                                 .name = (okl_name *)symbol->name,
                                 .location = symbol->location,
                                 .symbol = symbol});
}

void okl_parse_static_assert(okl_parser *parser) {
  okl_location where = okl_take(parser)->location;
  int64_t holds = 1;
  okl_expect(parser, '(');
  okl_parse_integer(parser, "a static assertion", &holds);
  const char *text = okl_accept(parser, ',') ? okl_parse_string(parser)->string : "";
  okl_expect(parser, ')');
  okl_expect(parser, ';');
  if (!holds) okl_reject(parser, where, "static assertion failed%s%s", *text ? ": " : "", text);
}

static void declare_typedef(okl_parser *parser, okl_declarator *declarator, okl_children *block) {
  okl_allow_attributes(parser, &declarator->attributes, OKL_POINTER_ATTRIBUTES | OKL_DIM_ATTRIBUTES);
  const okl_type *type = okl_apply_pointer_attributes(parser, &declarator->attributes, declarator->type);
  const okl_binding *earlier = okl_bound_here(parser, declarator->name);
  if (earlier && earlier->kind == OKL_BINDING_TYPEDEF && okl_same_type(earlier->type, type)) return;
  if (type->record && !type->record->name) type->record->name = declarator->name;

  if (okl_is_variably_modified(type) && !block) {
    type = okl_reject(parser, declarator->location, "an array at file scope needs a constant size")->type;
  } else if (okl_is_variably_modified(type)) {
    okl_declare_lengths(parser, okl_symbol_for(parser, declarator, OKL_STORAGE_LOCAL), block);
  } else if (type->kind != OKL_TYPE_REFERENCE) {
    okl_alias *alias = okl_arena_new(parser->arena, okl_alias);
    *alias = (okl_alias){declarator->name, type, okl_finish_dim(parser, &declarator->attributes, type),
                         declarator->comment};
    okl_type *named = okl_copy_type(parser->unit, type);
    named->alias = alias;
    okl_check_depth(parser, ++named->depth, declarator->location);
    type = named;
  }
  okl_bind(parser, (okl_binding){.kind = OKL_BINDING_TYPEDEF,
                                 .name = declarator->name,
                                 .location = declarator->location,
                                 .type = type});
}

static void parse_using(okl_parser *parser, okl_children *block) {
  okl_take(parser);
  if (okl_after(parser->token)->kind == '=') {
    const okl_token *name = okl_expect_identifier(parser, "a type's name");
    okl_expect(parser, '=');
    const okl_type *type = okl_parse_type_name(parser);
    if (name)
      declare_typedef(parser, &(okl_declarator){.name = name->name, .location = name->location, .type = type},
                      block);
  } else {
    okl_parse_import(parser);
  }
  okl_expect(parser, ';');
}

/* The type that `auto`, `auto *` or `auto &` gives to a variable with this value. */
static const okl_type *deduce_type(okl_parser *parser, const okl_type *written, okl_node *value) {
  okl_unit *unit = parser->unit;
  if (okl_is_wrong(value)) return value->type;
  if (written->kind == OKL_TYPE_REFERENCE)
    return okl_reference_to(parser, okl_qualified(unit, value->type, written->base->qualifiers));
  const okl_type *type = okl_unqualified(unit, okl_value_of(parser, value)->type);
  if (written->kind == OKL_TYPE_POINTER && type->kind != OKL_TYPE_POINTER)
    return okl_reject(parser, value->location, "'auto *' needs a pointer, not '%s'",
                      okl_type_name(unit, type))
        ->type;
  if (written->kind == OKL_TYPE_POINTER)
    type = okl_pointer_to(unit, okl_qualified(unit, type->base, written->base->qualifiers));
  return okl_qualified(unit, type, written->qualifiers);
}

/* Binds the symbol and reads its initialiser, if any, which may complete its type. */
static okl_node *parse_initial_value(okl_parser *parser, okl_symbol *symbol, bool is_deduced) {
  if (!is_deduced) {
    okl_bind_symbol(parser, symbol);
    if (okl_at(parser, '(')) return okl_parse_construction(parser, symbol->type, symbol->location);
    if (!okl_at(parser, '{') && !okl_accept(parser, '=')) return NULL;
    const okl_type *type = symbol->type;
    okl_node *initial = okl_parse_initializer(parser, &type);
    symbol->type = type;
    return initial;
  }
  okl_node *value = okl_accept(parser, '=') ? okl_parse_assignment(parser)
                                            : okl_reject(parser, symbol->location,
                                                         "'auto' needs an initialiser to take the type from");
  symbol->type = deduce_type(parser, symbol->type, value);
  okl_bind_symbol(parser, symbol);
  return okl_convert_to(parser, symbol->type, value, "in an initialiser");
}

static void find_known_value(okl_parser *parser, okl_symbol *symbol, const okl_node *initial) {
  okl_value value;
  if (initial && symbol->type->kind == OKL_TYPE_SCALAR && symbol->type->qualifiers == OKL_CONST &&
      okl_fold(initial, &value))
    okl_set_known_value(parser->unit, symbol, value);
}

/* Returns what is wrong with a variable, as the end of a sentence, or NULL. */
static const char *variable_problem(const okl_symbol *symbol, const okl_node *initial) {
  const okl_type *type = symbol->type;
  bool is_reference = type->kind == OKL_TYPE_REFERENCE;
  if (type->kind == OKL_TYPE_ERROR) return NULL;
  if (type->kind == OKL_TYPE_VOID) return "cannot be void";
  if (!okl_is_complete(type))
    return type->record ? "has a type that is declared but not defined" : "needs a size or an initialiser";
  switch (symbol->storage) {
  case OKL_STORAGE_SHARED:
    if (type->kind != OKL_TYPE_ARRAY) return "is @shared, so it must be an array; one element will do";
    return initial ? "is @shared, so it cannot have an initialiser; fill it in an @inner loop" : NULL;
  case OKL_STORAGE_EXCLUSIVE:
    if (is_reference) return "is @exclusive, so it cannot be a reference";
    return okl_is_variable_array(type) ? "is @exclusive, so its size must be a compile-time constant" : NULL;
  case OKL_STORAGE_CONSTANT:
    if (is_reference) return "is static or at file scope, so it cannot be a reference";
    return okl_is_variably_modified(type)
               ? "is static or at file scope, so its size must be a compile-time constant"
               : NULL;
  default: return is_reference && !initial ? "is a reference, so it needs an initialiser" : NULL;
  }
}

static void define_constant(okl_parser *parser, okl_symbol *symbol, okl_node *initial) {
  if (!(okl_element_type(symbol->type)->qualifiers & OKL_CONST))
    okl_map_put(parser->arena, &parser->made_const, symbol, symbol);
  symbol->type = okl_qualified(parser->unit, symbol->type, OKL_CONST);
  if (!initial) initial = okl_zero_initializer(parser, symbol->type, symbol->location);
  okl_require_constants(parser, initial);
  symbol->definition = initial; /* Only now, so that it cannot be folded through itself. */
  find_known_value(parser, symbol, symbol->definition);
  okl_push(parser->arena, &parser->file->symbols, symbol);
}

static okl_storage storage_of(const okl_attributes *attributes, bool is_static) {
  if (attributes->written[OKL_AT_SHARED]) return OKL_STORAGE_SHARED;
  if (attributes->written[OKL_AT_EXCLUSIVE]) return OKL_STORAGE_EXCLUSIVE;
  return is_static ? OKL_STORAGE_CONSTANT : OKL_STORAGE_LOCAL;
}

static okl_symbol *declare_variable(okl_parser *parser, const okl_specifiers *specifiers,
                                    okl_declarator *declarator, okl_children *block) {
  okl_attributes *attributes = &declarator->attributes;
  okl_allow_attributes(parser, attributes,
                       OKL_POINTER_ATTRIBUTES | OKL_DIM_ATTRIBUTES | (block ? OKL_STORAGE_ATTRIBUTES : 0));
  okl_symbol *symbol =
      okl_symbol_for(parser, declarator, storage_of(attributes, !block || specifiers->storage));
  if (specifiers->is_constexpr) symbol->type = okl_qualified(parser->unit, symbol->type, OKL_CONST);
  okl_node *initial = parse_initial_value(parser, symbol, specifiers->is_deduced);
  okl_warn_of_own_read(parser, symbol, initial);
  symbol->dim = okl_finish_dim(parser, attributes, symbol->type);
  symbol->type = okl_apply_pointer_attributes(parser, attributes, symbol->type);

  const char *problem = variable_problem(symbol, initial);
  if (problem) {
    symbol->type = okl_reject(parser, symbol->location, "'%s' %s", symbol->name->text, problem)->type;
  } else if (symbol->storage == OKL_STORAGE_CONSTANT) {
    define_constant(parser, symbol, initial);
  } else {
    if (symbol->storage == OKL_STORAGE_LOCAL) find_known_value(parser, symbol, initial);
    if (okl_is_variably_modified(symbol->type)) okl_declare_lengths(parser, symbol, block);
    okl_append_child(block, okl_make_declaration(parser->unit, symbol, initial));
  }
  return symbol;
}

/* Returns the function or variable, or NULL if it declares neither. */
static okl_symbol *declare(okl_parser *parser, const okl_specifiers *specifiers, okl_declarator *declarator,
                           okl_children *block) {
  if (specifiers->storage == OKL_KEYWORD_TYPEDEF) {
    declare_typedef(parser, declarator, block);
  } else if (declarator->type->kind == OKL_TYPE_FUNCTION) {
    return okl_declare_function(parser, declarator);
  } else if (specifiers->storage != OKL_KEYWORD_EXTERN || okl_at(parser, '=')) {
    return declare_variable(parser, specifiers, declarator, block);
  } else if (!declarator->name->binding) {
    okl_bind(parser, (okl_binding){.kind = OKL_BINDING_EXTERN,
                                   .name = declarator->name,
                                   .location = declarator->location});
  }
  return NULL;
}

okl_node *okl_parse_condition_variable(okl_parser *parser, okl_children *block) {
  okl_specifiers specifiers = {0};
  okl_declarator declarator;
  okl_parse_specifiers(parser, &specifiers);
  okl_parse_declarator(parser, &specifiers, "a name", &declarator);
  if (specifiers.storage || declarator.type->kind == OKL_TYPE_FUNCTION ||
      !(okl_at(parser, '=') || okl_at(parser, '{')))
    okl_syntax_error(parser, declarator.location,
                     "a condition can declare only a local variable with a value");
  if (parser->stuck_at) return okl_wrong_expression(parser, declarator.location);
  okl_allow_attributes(parser, &declarator.attributes, OKL_POINTER_ATTRIBUTES | OKL_DIM_ATTRIBUTES);
  return okl_make_variable(parser->unit, declare_variable(parser, &specifiers, &declarator, block),
                           declarator.location);
}

bool okl_starts_declaration(okl_parser *parser) {
  okl_keyword keyword = okl_keyword_of(parser->token);
  return keyword == OKL_KEYWORD_STATIC_ASSERT || keyword == OKL_KEYWORD_USING ||
         okl_starts_type(parser, parser->token);
}

static void parse_declarators(okl_parser *parser, const okl_specifiers *specifiers, const char *comment,
                              okl_children *block) {
  do {
    okl_declarator declarator;
    okl_parse_declarator(parser, specifiers, "a name", &declarator);
    if (!declarator.name) return;
    if (okl_at(parser, ':') && block && okl_after(parser->token)->kind != OKL_TOKEN_NUMBER)
      okl_syntax_error(parser, parser->token->location, "OKL has no range-based 'for'; loop over an index");
    declarator.comment = comment;
    bool has_body = declarator.type->kind == OKL_TYPE_FUNCTION && okl_at(parser, '{');
    okl_symbol *symbol = declare(parser, specifiers, &declarator, block);
    if (symbol && symbol->definition && comment) symbol->comment = comment;
    if (symbol && has_body) return;
    comment = NULL;
  } while (okl_accept(parser, ','));
  okl_expect(parser, ';');
}

void okl_parse_declaration(okl_parser *parser, const okl_attributes *attributes, okl_children *block) {
  const okl_token *first = parser->token;
  if (okl_keyword_of(first) == OKL_KEYWORD_STATIC_ASSERT) {
    okl_parse_static_assert(parser);
  } else if (okl_keyword_of(first) == OKL_KEYWORD_USING) {
    parse_using(parser, block);
  } else {
    okl_specifiers specifiers = {.attributes = *attributes};
    const char *comment = okl_comments_before(parser, first).leading;
    okl_parse_specifiers(parser, &specifiers);
    if (!block && specifiers.type->record && parser->previous->kind == '}') {
      specifiers.type->record->comment = comment;
      comment = NULL;
    }
    if (okl_at(parser, ';') || okl_lacks_semicolon(parser)) {
      okl_expect(parser, ';');
      okl_allow_attributes(parser, &specifiers.attributes, 0);
    } else {
      parse_declarators(parser, &specifiers, comment, block);
    }
  }
}
