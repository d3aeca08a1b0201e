/* Reads `@` attributes and `#pragma unroll`, and checks their arguments and their places. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/statements.h"

#include <inttypes.h>
#include <limits.h>

/* Reads what stands between an attribute's parentheses. */
typedef void argument_parser(okl_parser *parser, okl_attributes *attributes);

static int parse_bounded(okl_parser *parser, const char *what, int least, int most) {
  okl_location where = parser->token->location;
  int64_t value;
  if (!okl_parse_integer(parser, what, &value)) return least;
  if (value >= least && value <= most) return (int)value;
  okl_reject(parser, where, "%s must be from %d to %d, not %" PRId64, what, least, most, value);
  return least;
}

static void parse_axis(okl_parser *parser, okl_attributes *attributes) {
  attributes->loop.mark.axis = parse_bounded(parser, "a loop's axis", 0, 2);
}

static void parse_simd_length(okl_parser *parser, okl_attributes *attributes) {
  attributes->loop.simd_length = parse_bounded(parser, "the argument of @simd_length", 1, INT_MAX);
}

static void parse_max_inner_dims(okl_parser *parser, okl_attributes *attributes) {
  int axis = 0;
  do
    attributes->loop.max_inner_dims[axis++] =
        parse_bounded(parser, "an argument of @max_inner_dims", 1, INT_MAX);
  while (axis < OKL_AXES && okl_accept(parser, ','));
}

static void parse_barrier_name(okl_parser *parser, okl_attributes *attributes) {
  (void)attributes; /* Every barrier is a full one. */
  if (okl_at(parser, OKL_TOKEN_STRING)) okl_parse_string(parser);
  else okl_expected(parser, "a string or nothing as the argument of @barrier");
}

static okl_loop_mark mark_of(const okl_attributes *attributes) {
  bool is_marked = attributes->written[OKL_AT_OUTER] || attributes->written[OKL_AT_INNER];
  return is_marked ? attributes->loop.mark : (okl_loop_mark){OKL_LOOP_PLAIN, -1};
}

/* Reads the attributes that @tile gives one of its two loops. */
static okl_loop_mark parse_tile_part(okl_parser *parser, okl_attributes *tile) {
  okl_attributes part = {.loop = tile->loop};
  okl_descend(parser);
  okl_parse_attributes(parser, &part);
  okl_ascend(parser);
  okl_allow_attributes(parser, &part, OKL_LOOP_ATTRIBUTES & ~(1U << OKL_AT_TILE));
  okl_loop_mark mark = mark_of(&part);
  part.loop.mark = tile->loop.mark;
  tile->loop = part.loop;
  for (okl_attribute hint = OKL_AT_NOBARRIER; hint <= OKL_AT_SIMD_LENGTH; ++hint)
    if (part.written[hint]) tile->written[hint] = part.written[hint];
  return mark;
}

static void parse_tile(okl_parser *parser, okl_attributes *attributes) {
  okl_node *size = okl_require_integer(parser, okl_parse_assignment(parser), "a tile's size");
  okl_value value;
  if (okl_fold(size, &value) && value.i <= 0)
    okl_reject(parser, size->location, "a tile's size must be positive, not %" PRId64, value.i);
  okl_loop_mark marks[2] = {{OKL_LOOP_PLAIN, -1}, {OKL_LOOP_PLAIN, -1}};
  for (int part = 0; okl_accept(parser, ','); ++part) {
    if (okl_is_word(parser->token, "check")) {
      okl_take(parser);
      okl_expect(parser, '=');
      attributes->loop.unchecked = !parse_bounded(parser, "the value of 'check'", 0, 1);
      break;
    }
    if (part < 2 && (okl_at(parser, '@') || okl_at(parser, ',') || okl_at(parser, ')')))
      marks[part] = parse_tile_part(parser, attributes);
    else okl_expected(parser, part < 2 ? "@outer, @inner or 'check = false'" : "'check = false'");
  }
  attributes->loop.tile_size = size;
  attributes->loop.mark = marks[0];
  attributes->loop.within_tile = marks[1];
}

static void parse_dim(okl_parser *parser, okl_attributes *attributes) {
  do {
    if (okl_at(parser, ',') || okl_at(parser, ')')) okl_expected(parser, "an extent");
    okl_push(parser->arena, &attributes->dim.extents, okl_skip_to(parser, ",)"));
  } while (okl_accept(parser, ','));
}

static void parse_dim_order(okl_parser *parser, okl_attributes *attributes) {
  do {
    int position = parse_bounded(parser, "an argument of @dimOrder", 0, INT_MAX);
    okl_push(parser->arena, &attributes->dim.order, position);
  } while (okl_accept(parser, ','));
}

static void parse_identity(okl_parser *parser, okl_attributes *attributes) {
  attributes->identity = okl_skip_to(parser, ")");
}

static void parse_layout(okl_parser *parser, okl_attributes *attributes) {
  attributes->dim.layout_text = okl_skip_to(parser, ")");
}

static const struct {
  const char *name, *place;
  argument_parser *parse_arguments;
  bool needs_arguments;
} forms[OKL_ATTRIBUTE_COUNT] = {
    [OKL_AT_KERNEL] = {"kernel", "on a function", NULL, false},
    [OKL_AT_OUTER] = {"outer", "on a 'for' loop", parse_axis, false},
    [OKL_AT_INNER] = {"inner", "on a 'for' loop", parse_axis, false},
    [OKL_AT_TILE] = {"tile", "on a 'for' loop", parse_tile, true},
    [OKL_AT_NOBARRIER] = {"nobarrier", "on an @inner loop", NULL, false},
    [OKL_AT_MAX_INNER_DIMS] = {"max_inner_dims", "on an @outer loop", parse_max_inner_dims, true},
    [OKL_AT_SIMD_LENGTH] = {"simd_length", "on an @outer loop", parse_simd_length, true},
    [OKL_AT_SHARED] = {"shared", "on a local array, between @outer and @inner", NULL, false},
    [OKL_AT_EXCLUSIVE] = {"exclusive", "on a local variable, between @outer and @inner", NULL, false},
    [OKL_AT_RESTRICT] = {"restrict", "on a pointer", NULL, false},
    [OKL_AT_GLOBAL_PTR] = {"globalPtr", "on a pointer", NULL, false},
    [OKL_AT_DIM] = {"dim", "on a variable, parameter, member or typedef", parse_dim, true},
    [OKL_AT_DIM_ORDER] = {"dimOrder", "beside @dim", parse_dim_order, true},
    [OKL_AT_LAYOUT] = {"layout", "on a variable, parameter, member or typedef", parse_layout, true},
    [OKL_AT_SPECIALIZE] = {"specialize", "on a kernel's integer, bool, float or double parameter", NULL,
                           false},
    [OKL_AT_BARRIER] = {"barrier", "in a statement of its own: '@barrier();'", parse_barrier_name, false},
    [OKL_AT_ATOMIC] = {"atomic", "before a statement that updates memory", NULL, false},
    [OKL_AT_REDUCE] = {"reduce", "before one update, such as 'total[0] += x[i];'", parse_identity, false}};

void okl_report_misplaced(okl_parser *parser, const okl_attributes *attributes, okl_attribute which) {
  okl_reject(parser, attributes->written[which]->location, "@%s belongs %s", forms[which].name,
             forms[which].place);
}

static void reject_unknown(okl_parser *parser, const okl_token *sign, const okl_name *name) {
  okl_nearest nearest = {.written = name->text};
  for (int i = 0; i < OKL_ATTRIBUTE_COUNT; ++i) okl_consider(&nearest, forms[i].name);
  if (nearest.best) nearest.best = okl_format(parser->arena, "@%s", nearest.best);
  okl_reject(parser, sign->location, "unknown attribute '@%s'%s", name->text,
             okl_suggestion(parser->arena, &nearest));
  if (okl_at(parser, '(')) okl_skip_brackets(parser);
}

/* The earlier attribute that `which` cannot go with, or OKL_ATTRIBUTE_COUNT. */
static okl_attribute find_rival(const okl_attributes *attributes, okl_attribute which) {
  static const unsigned loop_marks = 1 << OKL_AT_OUTER | 1 << OKL_AT_INNER | 1 << OKL_AT_TILE;
  static const unsigned updates = 1 << OKL_AT_ATOMIC | 1 << OKL_AT_REDUCE;
  unsigned self = 1U << which, rivals = forms[which].needs_arguments ? self : 0;
  if (self & loop_marks) rivals = loop_marks;
  if (self & OKL_STORAGE_ATTRIBUTES) rivals = OKL_STORAGE_ATTRIBUTES & ~self;
  if (self & OKL_DIM_ATTRIBUTES) rivals |= which == OKL_AT_LAYOUT ? OKL_DIM_ATTRIBUTES : 1 << OKL_AT_LAYOUT;
  if (self & updates) rivals = updates & ~(1U << OKL_AT_ATOMIC & self);
  okl_attribute rival = 0;
  while (rival < OKL_ATTRIBUTE_COUNT && !(rivals >> rival & 1 && attributes->written[rival])) ++rival;
  return rival;
}

/* In `@reduce (*total) += x` the parentheses at the cursor are the target's. */
static bool opens_target(const okl_parser *parser) {
  const okl_token *token = parser->token;
  int depth = 0;
  do depth += (token->kind == '(') - (token->kind == ')');
  while ((token = okl_after(token))->kind != OKL_TOKEN_END && token->kind != ';' && depth);
  return token->kind == '=' || token->kind >= OKL_TOKEN_ADD_ASSIGN || token->kind == '.' ||
         token->kind == '[' || token->kind == OKL_TOKEN_ARROW || token->kind == OKL_TOKEN_INCREMENT ||
         token->kind == OKL_TOKEN_DECREMENT;
}

static void parse_arguments(okl_parser *parser, okl_attributes *attributes, okl_attribute which) {
  bool has_parentheses = okl_at(parser, '(');
  okl_token_kind first = okl_after(parser->token)->kind;
  bool has_arguments = has_parentheses && first != ')';
  if (has_arguments && which == OKL_AT_REDUCE && opens_target(parser)) return;
  /* In `double @restrict (*rows)[3]` the parentheses are the declarator's. */
  if (has_arguments && !forms[which].parse_arguments) {
    if (first != OKL_TOKEN_NUMBER && first != OKL_TOKEN_STRING) return;
    okl_syntax_error(parser, parser->token->location, "@%s takes no arguments", forms[which].name);
  }
  if (!has_arguments && forms[which].needs_arguments)
    okl_syntax_error(parser, attributes->written[which]->location, "@%s needs arguments", forms[which].name);
  if (!okl_accept(parser, '(')) return;
  if (has_arguments && forms[which].parse_arguments) forms[which].parse_arguments(parser, attributes);
  okl_expect(parser, ')');
}

static void parse_attribute(okl_parser *parser, okl_attributes *attributes) {
  const okl_token *sign = okl_take(parser);
  if (!okl_at(parser, OKL_TOKEN_NAME)) {
    okl_expected(parser, "an attribute's name");
    return;
  }
  const okl_token *name = okl_take(parser);
  if (okl_is_collective_name(name)) {
    okl_syntax_error(parser, sign->location, "@%s gives a value, as in 'y = @%s(...);'", name->name->text,
                     name->name->text);
    return;
  }
  if (okl_is_matrix_name(name)) {
    okl_syntax_error(parser, sign->location, "@%s must begin a statement, with no other attribute or pragma",
                     name->name->text);
    return;
  }
  okl_attribute which = 0;
  while (which < OKL_ATTRIBUTE_COUNT && !okl_is_word(name, forms[which].name)) ++which;
  if (which == OKL_ATTRIBUTE_COUNT) {
    reject_unknown(parser, sign, name->name);
    return;
  }
  okl_attribute rival = find_rival(attributes, which);
  if (rival == which) okl_reject(parser, sign->location, "@%s is written twice", forms[which].name);
  else if (rival != OKL_ATTRIBUTE_COUNT)
    okl_reject(parser, sign->location, "@%s cannot go with @%s", forms[which].name, forms[rival].name);
  attributes->written[which] = sign;
  if (which == OKL_AT_OUTER) attributes->loop.mark = (okl_loop_mark){OKL_LOOP_OUTER, -1};
  if (which == OKL_AT_INNER) attributes->loop.mark = (okl_loop_mark){OKL_LOOP_INNER, -1};
  parse_arguments(parser, attributes, which);
}

bool okl_at_attribute(const okl_parser *parser) {
  return okl_at(parser, '@') && !okl_is_layout_measure(parser->token + 1);
}

void okl_parse_attributes(okl_parser *parser, okl_attributes *attributes) {
  while (okl_at_attribute(parser)) parse_attribute(parser, attributes);
}

void okl_allow_attributes(okl_parser *parser, okl_attributes *attributes, unsigned allowed) {
  for (okl_attribute which = 0; which < OKL_ATTRIBUTE_COUNT; ++which) {
    if (!attributes->written[which] || allowed >> which & 1) continue;
    okl_report_misplaced(parser, attributes, which);
    attributes->written[which] = NULL;
  }
}

/* The first name in the rest of the pragma that means nothing, or NULL. */
static const okl_token *find_undeclared(okl_parser *parser) {
  for (const okl_token *token = parser->token;
       token->kind != OKL_TOKEN_PRAGMA_END && token->kind != OKL_TOKEN_END; ++token)
    if (okl_is_identifier(token) && !token->name->binding && !okl_is_builtin_name(parser, token->name))
      return token;
  return NULL;
}

/* The pragma is only a hint, which CPU compilers never read, so a count that we cannot use is no error. */
static int parse_unroll_count(okl_parser *parser) {
  const okl_token *first = parser->token, *undeclared = find_undeclared(parser);
  if (undeclared) {
    okl_warning(parser->unit, undeclared->location, "ignoring '#pragma unroll', as '%s' is undeclared",
                undeclared->name->text);
    return 0;
  }
  okl_node *count = okl_parse_assignment(parser);
  okl_value value;
  if (okl_is_integer_type(count->type) && okl_fold(count, &value) && value.i >= 0 && value.i <= INT_MAX)
    return value.i ? (int)value.i : 1;
  if (!okl_is_wrong(count))
    okl_warning(parser->unit, first->location,
                "ignoring '#pragma unroll', as its count is not a positive constant");
  return 0;
}

int okl_parse_unroll_pragma(okl_parser *parser) {
  int unroll = 1;
  if (okl_take(parser)->kind == OKL_TOKEN_UNROLL)
    unroll = okl_at(parser, OKL_TOKEN_PRAGMA_END) ? OKL_UNROLL_FULLY : parse_unroll_count(parser);
  while (!okl_at(parser, OKL_TOKEN_END) && okl_take(parser)->kind != OKL_TOKEN_PRAGMA_END) continue;
  return unroll;
}

okl_loop_attributes *okl_finish_loop_attributes(okl_parser *parser, const okl_attributes *attributes) {
  okl_loop_attributes loop = attributes->loop;
  if (!loop.tile_size) {
    loop.mark = mark_of(attributes);
    loop.within_tile.axis = -1;
  }
  for (okl_attribute hint = OKL_AT_NOBARRIER; hint <= OKL_AT_SIMD_LENGTH; ++hint) {
    okl_loop_kind needed = hint == OKL_AT_NOBARRIER ? OKL_LOOP_INNER : OKL_LOOP_OUTER;
    if (attributes->written[hint] && loop.mark.kind != needed && loop.within_tile.kind != needed)
      okl_report_misplaced(parser, attributes, hint);
  }
  if (loop.mark.kind == OKL_LOOP_PLAIN && !loop.tile_size && !loop.unroll) return NULL;
  loop.no_barrier = attributes->written[OKL_AT_NOBARRIER];
  okl_loop_attributes *kept = okl_arena_new(parser->arena, okl_loop_attributes);
  *kept = loop;
  return kept;
}

const okl_type *okl_apply_pointer_attributes(okl_parser *parser, const okl_attributes *attributes,
                                             const okl_type *type) {
  for (okl_attribute which = OKL_AT_RESTRICT; which <= OKL_AT_GLOBAL_PTR; ++which) {
    if (!attributes->written[which]) continue;
    if (!okl_is_indexable(okl_element_type(type))) okl_report_misplaced(parser, attributes, which);
    else if (which == OKL_AT_GLOBAL_PTR) type = okl_qualified(parser->unit, type, OKL_GLOBAL_POINTER);
    else if (!parser->unit->request->ignore_restrict) type = okl_qualified(parser->unit, type, OKL_RESTRICT);
  }
  return type;
}
