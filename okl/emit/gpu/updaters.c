/* Defines the functions that update one object atomically, and those of the lock. */
#include "okl/emit/gpu/target.h"

#include <string.h>

typedef struct updater {
  okl_printer *printer;
  const okl_dialect *dialect;
  const okl_gpu_atomic *how;
  okl_scalar target;
  const char *type, *space; /* Of the target. */
  bool is_in_shared;        /* By its type. */
  const char *new_value;    /* In terms of `old`, `operand` and `expected`. */
  const okl_atomic_words *words;
  okl_text body;
} updater;

/* `type` in the address space of `like`. */
static const char *in_space_of(okl_printer *printer, const okl_type *like, const okl_type *type) {
  return okl_declaration_text(printer, okl_qualified(printer->unit, type, like->qualifiers & OKL_SPACES), "");
}

static const char *lock_type(okl_printer *printer) {
  okl_type like = {.qualifiers = okl_has_address_spaces(okl_dialect_of(printer)) ? OKL_IN_GLOBAL : 0};
  return in_space_of(printer, &like, okl_scalar_type(OKL_I32));
}

static void add_preamble(okl_printer *printer, const okl_atomic_words *words) {
  if (words->preamble && okl_first_use(printer, words->preamble))
    okl_text_put(&printer->prelude, words->preamble);
}

const char *okl_gpu_lock_name(okl_printer *printer, const okl_builtin *builtin) {
  if (!okl_first_use(printer, okl_try_lock.name)) return builtin->name;
  const okl_dialect *dialect = okl_dialect_of(printer);
  const char *type = lock_type(printer), *const *updates = dialect->words[0].updates;
  add_preamble(printer, &dialect->words[0]);
  okl_text_format(&printer->prelude,
                  "\n%sbool %s(%s *lock) {\n"
                  "  if (lock && %s != 0) return false;\n"
                  "%s"
                  "  return true;\n"
                  "}\n",
                  dialect->helper, okl_try_lock.name, type,
                  okl_spell(printer->unit, updates[OKL_ATOMIC_COMPARE], "lock", "1", "0"), dialect->fence);
  okl_text_format(&printer->prelude,
                  "\n%svoid %s(%s *lock) {\n"
                  "%s"
                  "  if (lock) %s;\n"
                  "}\n",
                  dialect->helper, okl_unlock.name, type, dialect->fence,
                  okl_spell(printer->unit, updates[OKL_ATOMIC_EXCHANGE], "lock", "0"));
  return builtin->name;
}

/* ---- Bodies ---- */

static void add_plain_body(updater *u, const char *indent) {
  okl_text_format(&u->body, "%sconst %s old = *address;\n%s*address = %s;\n%sreturn old;\n", indent, u->type,
                  indent, u->new_value, indent);
}

/* The loop is that of a critical section; see atomics.c. */
static void add_locked_body(updater *u) {
  okl_text_format(&u->body,
                  "  %s old = 0;\n"
                  "  volatile int is_done = 0;\n"
                  "  do {\n"
                  "    if (%s(lock)) {\n"
                  "      old = *address;\n"
                  "      *address = %s;\n"
                  "      %s(lock);\n"
                  "      is_done = 1;\n"
                  "    }\n"
                  "  } while (is_done == 0);\n"
                  "  return old;\n",
                  u->type, okl_gpu_lock_name(u->printer, &okl_try_lock), u->new_value, okl_unlock.name);
}

/* The start of a declaration or cast of a pointer that the hardware's atomics accept. */
static const char *word_pointer(const updater *u, const char *word) {
  okl_unit *unit = u->printer->unit;
  return okl_format(&unit->arena, "%s%s *", u->space, okl_spell(unit, u->dialect->atomic_type, word));
}

/* The type in which the hardware makes the update, or NULL if it cannot. */
static const char *native_word(const updater *u) {
  const okl_gpu_atomic *how = u->how;
  if (how->instruction == OKL_NO_INSTRUCTION || okl_scalar_bytes(u->target) < 4) return NULL;
  if (okl_is_real(u->target) || okl_is_real(how->operation)) {
    bool can_sum = u->words->real_sums >= (u->is_in_shared ? OKL_SUMS_REALS : OKL_SUMS_REALS_IN_GLOBAL);
    return can_sum && how->instruction == OKL_ATOMIC_ADD && how->operation == u->target ? u->type : NULL;
  }
  if (how->instruction != OKL_ATOMIC_MIN && how->instruction != OKL_ATOMIC_MAX)
    return u->words->unsigned_type;
  if (how->operation != u->target) return NULL;
  return okl_is_signed(u->target) ? u->words->signed_type : u->words->unsigned_type;
}

/* There is no instruction for a difference. */
static const char *native_operand(const updater *u, const char *cast) {
  okl_arena *arena = &u->printer->unit->arena;
  const okl_gpu *gpu = u->printer->target;
  bool subtracts = u->how->op == OKL_SUBTRACT;
  if (subtracts && gpu->hides_negations && okl_is_real(u->target))
    return okl_format(arena, "%s(operand)",
                      okl_gpu_builtin_name(u->printer, &okl_hidden_negation, u->target));
  return okl_format(arena, "%s%soperand", subtracts ? "-" : "", cast);
}

static void add_native_body(updater *u, const char *word) {
  okl_arena *arena = &u->printer->unit->arena;
  const char *cast = okl_is_real(u->target) ? "" : okl_format(arena, "(%s)", word);
  okl_text_format(&u->body, "  return %s;\n",
                  okl_spell(u->printer->unit, u->words->updates[u->how->instruction],
                            okl_format(arena, "(%s)address", word_pointer(u, word)), native_operand(u, cast),
                            okl_format(arena, "%sexpected", cast)));
}

/* Swaps the word that holds the target, until no other lane has changed it meanwhile. */
static void add_swapping_body(updater *u) {
  okl_unit *unit = u->printer->unit;
  const char *word = u->words->unsigned_type, *pointer = word_pointer(u, word);
  const char *unpack = "seen", *pack = "next";
  int bits = 8 * okl_scalar_bytes(u->target);
  if (bits < 32) {
    unsigned mask = (1U << bits) - 1;
    okl_text_format(&u->body,
                    "  const int offset = (unsigned long)address & 3, shift = 8 * offset;\n"
                    "  %sword = (%s)((%schar *)address - offset);\n",
                    pointer, pointer, u->space);
    unpack = okl_format(&unit->arena, "seen >> shift & %#x", mask);
    pack = okl_format(&unit->arena, "(seen & ~(%#xU << shift)) | (next & %#xU) << shift", mask, mask);
  } else {
    okl_text_format(&u->body, "  %sword = (%s)address;\n", pointer, pointer);
  }
  if (okl_is_real(u->target)) {
    unpack = okl_format(&unit->arena, "%s(seen)", u->words->to_real);
    pack = okl_format(&unit->arena, "%s(next)", u->words->to_bits);
  }
  okl_text_format(&u->body,
                  "  for (%s seen = %s;;) {\n"
                  "    const %s old = %s, next = %s;\n"
                  "    const %s found = %s;\n"
                  "    if (found == seen) return old;\n"
                  "    seen = found;\n"
                  "  }\n",
                  word, okl_spell(unit, u->dialect->first_guess, "word"), u->type, unpack, u->new_value, word,
                  okl_spell(unit, u->words->updates[OKL_ATOMIC_COMPARE], "word",
                            okl_format(&unit->arena, "(%s)(%s)", word, pack), "seen"));
}

static void add_shared_body(updater *u) {
  okl_printer *printer = u->printer;
  add_preamble(printer, u->words);
  if (u->how->may_be_private && u->dialect->is_private) {
    okl_text_format(&u->body, "  if (%s) {\n", okl_spell(printer->unit, u->dialect->is_private, "address"));
    add_plain_body(u, "    ");
    okl_text_put(&u->body, "  }\n");
  }
  const char *word = native_word(u);
  if (word) add_native_body(u, word);
  else add_swapping_body(u);
}

/* ---- Functions ---- */

static const char *verb_of(const okl_gpu_atomic *how) {
  static const char *const operators[] = {"add", "sub", "mul", "div", "rem",
                                          "shl", "shr", "and", "or",  "xor"};
  static const char *const others[OKL_NO_INSTRUCTION + 1] = {[OKL_ATOMIC_MIN] = "min",
                                                             [OKL_ATOMIC_MAX] = "max",
                                                             [OKL_ATOMIC_EXCHANGE] = "exchange",
                                                             [OKL_ATOMIC_COMPARE] = "cas"};
  return others[how->instruction] ? others[how->instruction] : operators[how->op];
}

static const char *new_value(okl_printer *printer, const okl_gpu_atomic *how) {
  okl_arena *arena = &printer->unit->arena;
  switch (how->instruction) {
  case OKL_ATOMIC_EXCHANGE: return "operand";
  case OKL_ATOMIC_COMPARE: return "old == expected ? operand : old";
  case OKL_ATOMIC_MIN:
  case OKL_ATOMIC_MAX:
    return okl_format(arena, "%s(old, operand)",
                      okl_gpu_builtin_name(printer, okl_find_builtin(verb_of(how)), how->operation));
  default:
    if (how->op == OKL_REMAINDER && okl_dialect_of(printer)->lacks.negative_remainders)
      return "old - old / operand * operand";
    return okl_format(arena, "old %s operand", okl_operator_name(how->op));
  }
}

static void define_updater(updater *u, const char *name, bool is_private) {
  okl_printer *printer = u->printer;
  u->new_value = new_value(printer, u->how);
  if (is_private) add_plain_body(u, "  ");
  else if (u->how->is_locked) add_locked_body(u);
  else add_shared_body(u);
  const char *lock = u->how->is_locked ? lock_type(printer) : NULL;
  okl_text *text = &printer->prelude;
  okl_text_format(text, "\n%s%s %s(%svolatile %s *address, ", u->dialect->helper, u->type, name, u->space,
                  u->type);
  if (u->how->instruction == OKL_ATOMIC_COMPARE) okl_text_format(text, "%s expected, ", u->type);
  okl_text_format(text, "%s operand", okl_scalar_text(u->how->operation));
  if (lock) okl_text_format(text, ", %s *lock", lock);
  okl_text_format(text, ") {\n%s}\n", okl_text_string(&u->body));
}

const char *okl_gpu_atomic_name(okl_printer *printer, const okl_node *call) {
  okl_arena *arena = &printer->unit->arena;
  const okl_dialect *dialect = okl_dialect_of(printer);
  const okl_gpu_atomic *how = okl_gpu_atomic_of(call);
  const okl_type *target = call->first_child->type->base;
  bool is_private =
      okl_has_address_spaces(dialect) && !(target->qualifiers & (OKL_IN_GLOBAL | OKL_IN_SHARED));
  const okl_atomic_words *words = &dialect->words[okl_scalar_bytes(target->scalar) == 8];
  if (!is_private && !words->unsigned_type) {
    okl_error(printer->unit, call->location, "%s has no atomics on 64 bits; use 'int' or 'float'",
              dialect->name);
    return "";
  }
  okl_text name = {.arena = arena};
  okl_text_format(&name, "okl_%s_%s_%s", how->is_locked ? "locked" : "atomic", verb_of(how),
                  okl_scalar_suffix(target->scalar));
  if (how->operation != target->scalar) okl_text_format(&name, "_%s", okl_scalar_suffix(how->operation));
  okl_text_put(&name, how->may_be_private && dialect->is_private ? "_anywhere" : okl_space_suffix(target));
  if (!okl_first_use(printer, okl_text_string(&name))) return okl_text_string(&name);

  const char *spaced = in_space_of(printer, target, okl_void_type());
  updater u = {.printer = printer,
               .dialect = dialect,
               .how = how,
               .target = target->scalar,
               .type = okl_scalar_text(target->scalar),
               .space = okl_arena_copy(arena, spaced, strlen(spaced) - strlen("void")),
               .is_in_shared = target->qualifiers & OKL_IN_SHARED,
               .words = words,
               .body = {.arena = arena}};
  bool is_generic = printer->unit->request->generic_pointers && !*u.space;
  if (okl_has_address_spaces(dialect) && is_generic)
    okl_error(printer->unit, call->location,
              "in OpenCL, an atomic needs a pointer that points to only one kind of memory");
  define_updater(&u, okl_text_string(&name), is_private);
  return okl_text_string(&name);
}
