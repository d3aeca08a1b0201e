/* Lets a thread sum its @atomic additions to an address, and make one where there were many.
 *
 * That is invisible if a launch reaches the array in no other way, and has no other atomics by which its
 * blocks could wait for each other. The run time checks that no other argument overlaps the array. */
#include "okl/emit/cpu/target.h"
#include "okl/passes/atomics.h"

enum { PAGE_BYTES = 512, PAGES = 256, QUEUE_LENGTH = 32, MISSES_FOR_COPY = 12 };
enum { TABLE_BYTES = OKL_CACHE_LINE + PAGES * (24 + PAGE_BYTES) + QUEUE_LENGTH * 16 }; /* At most. */

/* ---- Which updates ---- */

typedef struct pointer_uses {
  int mentions;
  OKL_LIST(okl_node *) additions;
} pointer_uses;

typedef struct survey {
  okl_arena *arena;
  okl_map uses; /* By variable. */
  bool may_observe;
} survey;

static pointer_uses *uses_of(survey *found, const okl_symbol *variable) {
  return okl_map_record(found->arena, &found->uses, variable, sizeof(pointer_uses));
}

/* The variable from which an lvalue's address is computed, or NULL. */
static const okl_symbol *base_of(const okl_node *lvalue) {
  while (lvalue->kind == OKL_NODE_INDEX || lvalue->kind == OKL_NODE_DEREFERENCE ||
         lvalue->kind == OKL_NODE_MEMBER || lvalue->kind == OKL_NODE_BINARY || okl_is_array_decay(lvalue))
    lvalue = lvalue->first_child;
  return lvalue->kind == OKL_NODE_VARIABLE ? lvalue->symbol : NULL;
}

static void note_atomic(survey *found, okl_node *atomic) {
  okl_atomic_update update;
  if (!okl_match_atomic_update(atomic, &update) || update.extreme || update.op > OKL_SUBTRACT) return;
  const okl_symbol *base = base_of(update.target);
  if (base && update.operation == update.target->type->scalar && okl_scalar_bytes(update.operation) >= 4)
    okl_push(found->arena, &uses_of(found, base)->additions, atomic->first_child->first_child);
}

/* Whether a node may reach memory that is no argument, or see the progress of another block. */
static bool may_observe(const okl_node *node) {
  if (node->kind == OKL_NODE_BUILTIN) return !okl_is_pure_builtin(node->builtin);
  if (node->kind == OKL_NODE_CALL) return !okl_callee_of(node) || !okl_callee_of(node)->is_pure;
  if (!node->type) return false;
  /* A pure helper may follow the pointers that it finds in its arguments. */
  if (node->type->kind != OKL_TYPE_POINTER)
    return node->type->kind == OKL_TYPE_RECORD && okl_holds_pointer(node->type);
  if (okl_holds_pointer(node->type->base)) return true;
  if (node->type->base->qualifiers & OKL_VOLATILE && !okl_is_array_decay(node)) return true;
  if (node->kind == OKL_NODE_CAST) return node->first_child->type->kind == OKL_TYPE_SCALAR;
  return node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE || node->kind == OKL_NODE_MEMBER;
}

static bool note_node(okl_node *node, void *context) {
  survey *found = context;
  if (node->kind == OKL_NODE_VARIABLE) ++uses_of(found, node->symbol)->mentions;
  if (node->kind == OKL_NODE_ATOMIC) note_atomic(found, node);
  found->may_observe |= may_observe(node);
  return true;
}

static void defer(okl_entry *entry, okl_block_storage *storage, okl_node *update) {
  okl_scalar scalar = update->operation_type->scalar;
  update->flags |= OKL_DEFERRED;
  entry->defers_atomics = true;
  if (storage->sums[scalar].is_used) return;
  storage->sums[scalar] = (okl_sums){true, entry->scratch_bytes};
  entry->scratch_bytes += TABLE_BYTES;
}

void okl_defer_atomics(okl_unit *unit, okl_nest *nest, okl_block_storage *storage) {
  survey found = {.arena = &unit->arena};
  if (unit->request->standalone || !okl_has_atomics(nest->block)) return;
  okl_walk(nest->block, note_node, &found);
  for (int i = 0; !found.may_observe && i < nest->captures.count; ++i) {
    const pointer_uses *uses = uses_of(&found, nest->captures.items[i]);
    if (uses->additions.count && uses->additions.count == uses->mentions && okl_hope_apart(nest->entry, i))
      okl_each (update, &uses->additions) defer(nest->entry, storage, *update);
  }
}

/* ---- The table: a thread's own copies of a few pages of the array, direct-mapped. A copy starts as negative
 * zeros, which add nothing to any number. Updates of other pages queue while their lines are fetched, and a
 * page gets a copy once several in a row have missed it. ---- */

/* A copy is added to its page in the widest words that can be swapped. Elements that it has nothing for keep
 * their bits, since they may lie outside the array. A misaligned array gets no copy, as such a swap would
 * fault. */
static const char word_code[] = "\n#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16\n"
                                "typedef unsigned __int128 okl_word;\n"
                                "#else\n"
                                "typedef unsigned long okl_word;\n"
                                "#endif\n";

/* `$` stands for the suffix, and `@` for the type. */
static const char table_code[] =
    "\nenum { okl_page_$ = %d / sizeof(@), okl_pages_$ = %d, okl_queue_$ = %d, okl_patience_$ = %d };\n"
    "#define okl_add_$ %s\n"
    "typedef struct okl_sums_$ {\n"
    "  struct { unsigned long queued; struct { unsigned long held, wanted, misses; } pages[okl_pages_$]; } "
    "state;\n"
    "  struct { @ *address; @ operand; } queue[okl_queue_$];\n"
    "  @ copies[okl_pages_$][okl_page_$] __attribute__((aligned(16)));\n"
    "} okl_sums_$;\n"
    "#define okl_page_of_$(address) ((unsigned long)(address) & ~((okl_page_$ - 1) * sizeof(@)))\n"
    "#define okl_slot_of_$(address) ((unsigned long)(address) / sizeof(@) / okl_page_$ %% okl_pages_$)\n"
    "static __attribute__((noinline)) void okl_settle_page_$(okl_sums_$ *sums, unsigned long slot) {\n"
    "  typedef @ numbers __attribute__((vector_size(sizeof(okl_word))));\n"
    "  const numbers zero = {0}, nothing = -zero;\n"
    "  typedef union { numbers parts; __typeof__(zero == zero) bits; okl_word word; } both;\n"
    "  okl_word *page = (okl_word *)sums->state.pages[slot].held;\n"
    "  both *copy = (both *)sums->copies[slot], empty = {nothing}, old, next;\n"
    "  for (unsigned long i = 0; i < sizeof sums->copies[slot] / sizeof *copy; copy[i++] = empty) {\n"
    "    if (!page || copy[i].word == empty.word) continue;\n"
    "    do {\n"
    "      old.word = *(volatile okl_word *)(page + i);\n"
    "      next.parts = old.parts + copy[i].parts;\n"
    "      next.bits ^= (next.bits ^ old.bits) & (copy[i].bits == empty.bits);\n"
    "    } while (!__sync_bool_compare_and_swap(page + i, old.word, next.word));\n"
    "  }\n"
    "}\n"
    "static __attribute__((noinline)) void okl_settle_queue_$(okl_sums_$ *sums) {\n"
    "  for (unsigned long i = 0; i < sums->state.queued; ++i) {\n"
    "    @ *address = sums->queue[i].address;\n"
    "    unsigned long page = okl_page_of_$(address), slot = okl_slot_of_$(address);\n"
    "    __typeof__(&sums->state.pages[0]) note = &sums->state.pages[slot];\n"
    "    okl_add_$(address, sums->queue[i].operand);\n"
    "    note->misses = (note->misses & -(unsigned long)(note->wanted == page)) + 1;\n"
    "    note->wanted = page;\n"
    "    if (note->misses >= okl_patience_$ && note->held != page && page %% sizeof(@) == 0)\n"
    "      okl_settle_page_$(sums, slot), note->held = page;\n"
    "  }\n"
    "  sums->state.queued = 0;\n"
    "}\n"
    "static inline void okl_settle_$(okl_sums_$ *sums) {\n"
    "  for (unsigned long i = 0; i < sums->state.queued; ++i) okl_add_$(sums->queue[i].address, "
    "sums->queue[i].operand);\n"
    "  for (unsigned long slot = 0; slot < okl_pages_$; ++slot)\n"
    "    if (sums->state.pages[slot].held) okl_settle_page_$(sums, slot);\n"
    "}\n"
    "static inline void okl_defer_$(okl_sums_$ *sums, @ *address, @ operand) {\n"
    "  unsigned long slot = okl_slot_of_$(address);\n"
    "  if (__builtin_expect(!sums, 0)) {\n"
    "    okl_add_$(address, operand);\n"
    "  } else if (sums->state.pages[slot].held == okl_page_of_$(address)) {\n"
    "    sums->copies[slot][(unsigned long)address / sizeof(@) %% okl_page_$] += operand;\n"
    "  } else {\n"
    "    unsigned long last = sums->state.queued++;\n"
    "    __builtin_prefetch(address);\n"
    "    sums->queue[last].address = address, sums->queue[last].operand = operand;\n"
    "    if (last == okl_queue_$ - 1) okl_settle_queue_$(sums);\n"
    "  }\n"
    "}\n";

const char *okl_sums_suffix(okl_printer *printer, okl_scalar scalar) {
  okl_arena *arena = &printer->unit->arena;
  const char *suffix = okl_scalar_suffix(scalar);
  if (!okl_first_use(printer, okl_format(arena, "okl_sums_%s", suffix))) return suffix;
  if (okl_first_use(printer, "okl_word")) okl_text_put(&printer->prelude, word_code);
  const char *add = okl_atomic_adder(printer, okl_wrapping(scalar));
  for (const char *letter =
           okl_format(arena, table_code, PAGE_BYTES, PAGES, QUEUE_LENGTH, MISSES_FOR_COPY, add);
       *letter; ++letter) {
    if (*letter == '$') okl_text_put(&printer->prelude, suffix);
    else if (*letter == '@') okl_text_put(&printer->prelude, okl_scalar_text(okl_wrapping(scalar)));
    else okl_text_add(&printer->prelude, letter, 1);
  }
  return suffix;
}

const char *okl_deferred_update_text(okl_printer *printer, const okl_node *update, const char *address,
                                     const char *operand) {
  okl_scalar scalar = update->operation_type->scalar;
  const char *suffix = okl_sums_suffix(printer, scalar), *type = okl_scalar_text(okl_wrapping(scalar));
  return okl_format(&printer->unit->arena, "okl_defer_%s(okl_pending_%s, (%s *)%s, %s(%s)(%s))", suffix,
                    suffix, type, address, update->op == OKL_SUBTRACT ? "-" : "", type, operand);
}
