/* A memo's question is the settings, the kernel's name and the preprocessed tokens. Its answer is each nest's
 * okl_entry, and then the source. */
#include "okl/memo.h"

#include <string.h>

/* A smaller program is emitted in some 50 microseconds, which are not worth a file. */
enum { FEWEST_NODES = 50 };

/* The memo's owner does not expect calls from the thread with the large stack. */
bool okl_wants_memo(const okl_unit *unit, const okl_program *program) {
  const okl_request *request = unit->request;
  if (!request->memo || !request->kernel || !request->vector.bytes || request->standalone ||
      request->line_markers || request->explain || unit->large_stack)
    return false;
  int missing = FEWEST_NODES;
  okl_each (kernel, &program->kernels) okl_spend_nodes((*kernel)->function->definition, &missing);
  okl_each (symbol, &program->symbols)
    if ((*symbol)->definition) okl_spend_nodes((*symbol)->definition, &missing);
  return missing <= 0;
}

static okl_text ask(okl_unit *unit, okl_tokens tokens) {
  const okl_request *request = unit->request;
  okl_text question = {.arena = &unit->arena};
  size_t start = offsetof(okl_request, mode), end = offsetof(okl_request, is_preprocessed) + sizeof(bool);
  okl_text_add(&question, (const char *)request + start, end - start);
  okl_text_add(&question, request->kernel, strlen(request->kernel) + 1);
  for (const okl_token *token = tokens.items; token->kind != OKL_TOKEN_END; ++token) {
    okl_text_add(&question, (const char[]){(char)token->kind, (char)token->flags}, 2);
    okl_text_add(&question, token->name->text, (size_t)token->name->length);
    okl_text_add(&question, "\n", 1); /* No spelling has one. */
  }
  return question;
}

bool okl_recall_source(okl_unit *unit, okl_tokens tokens, okl_program *program, okl_text *out) {
  okl_memo *memo = unit->request->memo;
  okl_text question = ask(unit, tokens);
  size_t length;
  const char *answer = memo->recall(memo, question.bytes, (size_t)question.length, &length);
  const okl_lowered_kernel *kernel = program->kernels.items[0];
  if (!answer || length < (size_t)kernel->nests.count * sizeof(okl_entry)) return false;
  okl_each (nest, &kernel->nests) {
    okl_entry *entry = (*nest)->entry, planned = *entry;
    memcpy(entry, answer, sizeof *entry);
    entry->symbol = planned.symbol;
    entry->parameters = planned.parameters;
    answer += sizeof *entry;
    length -= sizeof *entry;
  }
  *out = (okl_text){.bytes = (char *)answer, .length = (int)length};
  return true;
}

void okl_keep_source(okl_unit *unit, const okl_program *program, const okl_text *source) {
  okl_text answer = {.arena = &unit->arena};
  okl_each (nest, &program->kernels.items[0]->nests)
    okl_text_add(&answer, (const char *)(*nest)->entry, sizeof(okl_entry));
  okl_text_add(&answer, source->bytes, (size_t)source->length);
  unit->request->memo->keep(unit->request->memo, answer.bytes, (size_t)answer.length);
}
