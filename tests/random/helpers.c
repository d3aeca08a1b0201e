/* Helper functions. Each is made to suit its first call, and used again wherever it fits. */
#include "tests/random/generator.h"

/* A helper may loop twice over, so it is not called from deep in other loops. */
enum { MAX_CALLER_TRIPS = 25, HELPER_TRIPS = 5 };

static bool is_plain_array(const generator *g, const variable *v, const void *wanted) {
  return v->rank && v->rights != OWN && is_readable(g, v, wanted);
}

static bool suits_array(const generator *g, const variable *v, const void *wanted) {
  const variable *parameter = wanted;
  if (!is_plain_array(g, v, parameter->element) || v->rank != parameter->rank) return false;
  for (int i = 0; i < v->rank; ++i) {
    const struct dimension *have = &v->dimensions[i], *need = &parameter->dimensions[i];
    if (have->length < need->length || (i > 0 && have->declared != need->declared)) return false;
  }
  if (!within(v->range, parameter->range)) return false;
  return parameter->rights == READ || (is_writable(g, v, NULL) && within(parameter->range, v->range));
}

bool is_readable_array(const generator *g, const variable *v, const void *wanted) {
  return wanted ? suits_array(g, v, wanted) : v->rank == 1 && is_plain_array(g, v, NULL);
}

code pointer_into(generator *g, variable *array, int length, int depth) {
  int room = array->dimensions[0].length - length;
  if (!room) return array->name;
  expression offset = subscript(g, room + 1, depth);
  return compose(g, PICK_TEXT(g, "$c + $e", "&$c[$x]"), array->name, offset);
}

static bool suits_reference(const generator *g, const variable *v, const void *wanted) {
  const variable *parameter = wanted;
  return is_writable(g, v, parameter->element) && within(v->range, parameter->range) &&
         within(parameter->range, v->range);
}

static bool pass_argument(generator *g, const variable *parameter, passing how, int depth, code *out) {
  if (how == BY_VALUE) {
    *out = value_for(g, place_in(parameter, NO_CODE), depth);
    return true;
  }
  variable *v = find_variable(g, how == AS_ARRAY ? suits_array : suits_reference, parameter);
  if (!v) return false;
  if (how == AS_ARRAY) *out = pointer_into(g, v, parameter->dimensions[0].length, depth);
  else *out = compose(g, how == BY_POINTER ? "&$c" : "``&`$c", element_of(g, v, depth).text);
  return true;
}

/* Models a parameter on something in the caller's scope. */
static passing choose_parameter(generator *g, bool pure, variable *parameter) {
  bool is_array = chance(g, 45);
  variable *model = is_array ? find_variable(g, is_plain_array, NULL)
                    : pure   ? NULL
                             : find_variable(g, is_writable, NULL);
  *parameter = new_variable(g, "x", model ? model->element : random_element(g));
  if (!model) return BY_VALUE;
  parameter->range = model->range, parameter->sums = model->sums;
  if (!is_array) return chance(g, 60) ? BY_REFERENCE : BY_POINTER;
  parameter->rights = !pure && is_writable(g, model, NULL) ? PRIVATE : READ;
  for (int i = 0; i < model->rank; ++i) parameter->dimensions[parameter->rank++] = model->dimensions[i];
  if (chance(g, 50)) parameter->dimensions[0].length = between(g, 1, model->dimensions[0].length);
  return AS_ARRAY;
}

static code declare_parameter(generator *g, variable parameter, passing how) {
  const char *type = parameter.element->name, *qualifier = parameter.rights == READ ? "const " : "";
  code name = parameter.name;
  parameter.level = LANE;
  if (how == BY_REFERENCE) parameter.name = compose(g, "``(*`$c``)`", name);
  if (how == BY_POINTER) parameter.name = compose(g, "(*$c)", name);
  add_variable(g, parameter);
  if (how == BY_REFERENCE) return compose(g, "$s `&`*`$c", type, name);
  if (how == BY_VALUE) return compose(g, "$s$s $c", qualifier, type, name);
  if (how == BY_POINTER || (parameter.rank == 1 && chance(g, 60)))
    return compose(g, "$s$s *$c", qualifier, type, name);
  return compose(g, "$s$s $c[]$c", qualifier, type, name, declared_dimensions(g, &parameter, 1));
}

static void define_helper(generator *g, const helper *h) {
  scope caller = g->scope;
  g->scope = (scope){caller.end, caller.end, LANE, .depth = 1, .trips = HELPER_TRIPS, .helper = h};
  code text =
      compose(g, "`$s`static `$s $s(", PICK_TEXT(g, "", "static ", "inline "), h->result->name, h->name);
  for (int i = 0; i < h->parameter_count; ++i)
    append(g, &text, "$s$c", i ? ", " : "", declare_parameter(g, h->parameters[i], h->passing[i]));
  variable result = new_variable(g, "result", h->result);
  append(g, &text, ") {\n$s $c = $c;\n", h->result->name, result.name,
         value_for(g, place_in(&result, NO_CODE), 1));
  add_variable(g, result);
  g->budget += 2;
  append(g, &text, "$creturn $c;\n}\n", scoped_statements(g, between(g, 1, 3)), result.name);
  append(g, &g->file_scope, "$c", text);
  g->scope = caller;
}

static void make_helper(generator *g, bool pure) {
  helper *h = &g->helpers[g->helper_count++];
  *h = (helper){.name = okl_format(g->arena, "%s_%u", new_name(g, "f"), g->program->seed), .pure = pure};
  h->result = random_element(g);
  h->parameter_count = between(g, 2, MAX_HELPER_PARAMETERS);
  variable *index = &h->parameters[0];
  *index = new_variable(g, "i", &g->scalars[OKL_I32]);
  index->range = (range){0, g->grid.lane_count}, index->rights = READ, index->fixed = true;
  for (int i = 1; i < h->parameter_count; ++i) h->passing[i] = choose_parameter(g, pure, &h->parameters[i]);
  define_helper(g, h);
  h->is_defined = true;
}

const element *call_helper(generator *g, bool pure, int depth, code *call) {
  if (g->scope.trips > MAX_CALLER_TRIPS) return NULL;
  int number = below(g, g->helper_count + 1);
  if (number == MAX_HELPERS || (number == g->helper_count && g->budget <= 0)) return NULL;
  if (number == g->helper_count) make_helper(g, pure);
  const helper *h = &g->helpers[number];
  if (!h->is_defined || (pure && !h->pure)) return NULL;
  *call = compose(g, "$s(", h->name);
  for (int i = 0; i < h->parameter_count; ++i) {
    code argument;
    if (!pass_argument(g, &h->parameters[i], h->passing[i], depth - 1, &argument)) return NULL;
    append(g, call, "$c$s", argument, i + 1 < h->parameter_count ? ", " : ")");
  }
  return h->result;
}
