/* A checked launch from start to end. */
#include "lib/backends/cpu/check/check.h"
#include "lib/backends/cpu/check/checker.h"
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/exceptions.h"
#include "lib/base/error.h"

#include <dlfcn.h>

/* The bounds of a bare pointer, which are not known. */
static const uintptr_t all_addresses = (uintptr_t)1 << (OKL_TAG_SHIFT - 1);

okl_checker okl_the_checker;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static okl_check_run *const run = &okl_the_checker.run;
static okl_port *const port = &okl_the_checker.port;

okl_status okl_connect_checker(void *library) {
  void (*connect)(okl_port *) = (void (*)(okl_port *))dlsym(library, OKL_CHECK_CONNECTOR);
  if (!connect) return okl_fail(OKL_ERROR_COMPILER, "cannot load a checked kernel: %s", dlerror());
  connect(port);
  return OKL_OK;
}

static void open_port(void) {
  port->reach = okl_check_access;
  port->refuse_subscript = okl_refuse_subscript;
  port->refuse_divisor = okl_refuse_divisor;
  port->point_at = okl_point_at;
  port->declare = okl_declare_object;
  port->begin_block = okl_begin_block;
  port->begin_loop = okl_begin_loop;
  port->end_loop = okl_end_loop;
  port->pass_barrier = okl_pass_barrier;
  port->turn = 0;
  port->marks[0] = port->marks[1] = 0;
  port->call = 0;
  okl_forget_pages();
}

/* ---- Objects ---- */

static okl_object describe_argument(const okl_call *call, int index) {
  const okl_argument *argument = &call->arguments[index];
  const okl_check_object *about = &run->checks->parameters[index];
  uintptr_t address = (uintptr_t)okl_buffer_address(call->buffers[index]);
  bool is_bare = argument->kind != OKL_ARGUMENT_MEMORY;
  return (okl_object){about, .start = is_bare ? 0 : address,
                      .bytes = is_bare ? all_addresses : okl_memory_bytes(argument->as.memory),
                      .origin = address, .argument = index};
}

/* Reads cannot race unless something may write there. */
static void compare_arguments(okl_object *own, const okl_object *other) {
  if (own->start >= other->start + other->bytes || other->start >= own->start + own->bytes) return;
  own->is_watched |= !other->about->is_read_only;
  own->has_rival |= own != other && (own->about->is_restricted || other->about->is_restricted);
}

/* Gives `buffers` the tagged addresses of the arguments that the entry takes. */
static void tag_arguments(const okl_call *call, const okl_entry *entry, const okl_value *values,
                          okl_buffer *buffers) {
  okl_object *arguments = &okl_the_checker.objects[1];
  int sources[OKL_MAX_PARAMETERS], count = 0;
  for (int i = 0; i < entry->parameter_count; ++i) {
    int source = entry->parameters[i].passing == OKL_PASS_MEMORY ? okl_pointer_argument(values[i]) : -1;
    if (source < 0 || arguments[source].about) continue;
    arguments[source] = describe_argument(call, source);
    sources[count++] = source;
  }
  for (int i = 0; i < count; ++i) {
    okl_object *own = &arguments[sources[i]];
    for (int j = 0; j < count; ++j) compare_arguments(own, &arguments[sources[j]]);
    buffers[sources[i]] = (okl_buffer){.handle = (void *)okl_set_object(1 + sources[i], *own)};
  }
}

/* A jump may pass over a declaration. */
static void declare_variables(void) {
  for (int i = 0; i < run->checks->variable_count; ++i) {
    const okl_check_object *variable = &run->checks->variables[i];
    if (variable->space != OKL_CHECK_LOCAL)
      okl_declare_object(OKL_FIRST_VARIABLE_TAG + i, (unsigned long)variable->bytes);
  }
}

static void forget_tags(int first, int end) {
  memset(&okl_the_checker.objects[first], 0, (size_t)(end - first) * sizeof(okl_object));
  memset(&port->views[first], 0, (size_t)(end - first) * sizeof(okl_view));
}

/* ---- The launch ---- */

typedef struct launch {
  okl_call call;
  int entry;
  okl_value *arguments;
  okl_launcher *run;
} launch;

static okl_status run_and_report(launch job) {
  okl_buffer buffers[OKL_MAX_PARAMETERS];
  switch (setjmp(*run->arena.escape)) {
  case 0: break;
  case OKL_ESCAPE_STOPPED: return okl_report_faults();
  default: return okl_fail(OKL_ERROR_NO_MEMORY, "no memory to check kernel '%s'", run->checks->kernel);
  }
  tag_arguments(&job.call, &job.call.entries[job.entry], job.arguments, buffers);
  declare_variables();
  okl_call tagged = job.call;
  tagged.buffers = buffers;
  okl_status status = (okl_status)job.run(&tagged, job.entry, run->grid, job.arguments);
  return status == OKL_OK ? okl_report_faults() : status;
}

okl_status okl_launch_checked(const okl_call *call, int entry, const okl_grid *grid, okl_value *arguments,
                              okl_launcher *run_blocks) {
  const okl_checks *checks = call->entries[entry].checks;
  jmp_buf escape;
  pthread_mutex_lock(&lock);
  open_port();
  *run = (okl_check_run){.arena.escape = &escape,
                         .checks = checks,
                         .grid = grid,
                         .tag_count = OKL_FIRST_VARIABLE_TAG + checks->variable_count,
                         .barrier = ULONG_MAX,
                         .rows = {okl_the_checker.rows, 0, OKL_KEPT_ROWS}};
  okl_exceptions before = okl_hold_exceptions(); /* An escape would leave them held. */
  okl_status status = run_and_report((launch){*call, entry, arguments, run_blocks});
  okl_restore_exceptions(&before);
  forget_tags(1, 1 + checks->parameter_count);
  forget_tags(OKL_FIRST_VARIABLE_TAG, run->tag_count);
  okl_arena_free(&run->arena);
  pthread_mutex_unlock(&lock);
  return status;
}
