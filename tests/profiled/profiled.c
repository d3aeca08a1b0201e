/* profiled MODE FILE ERRAND...: an ordinary program, for tests/profiling.c to watch to its exit. FILE has the
 * kernel add(int n, int *x). It frees nothing, unless that is an errand. */
#include <err.h>
#include <okl/graph.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 250, THREADS = 4, LAUNCHES = 1500 };

static okl_device *device;
static okl_kernel *add;
static okl_memory *x, *y;

static void check(okl_status status) {
  if (status != OKL_OK) errx(1, "%s", okl_error_message());
}

/* The last one fails. */
static void launch(void) {
  for (int i = 0; i < 3; ++i) check(okl_launch(add, COUNT, x));
  if (okl_launch(add, 0.5, x) == OKL_OK) abort();
}

static void transfer(void) {
  int host[COUNT] = {0};
  check(okl_memory_write(x, 0, OKL_ALL, host));
  check(okl_memory_fill(x, 0, OKL_ALL, host));
  check(okl_memory_copy(y, 0, x, 0, OKL_ALL));
  check(okl_memory_read(y, 0, OKL_ALL, host));
}

static void replay(void) {
  okl_graph *graph;
  check(okl_graph_begin(okl_device_stream(device), &graph));
  check(okl_launch(add, COUNT, x));
  check(okl_memory_copy(y, 0, x, 0, OKL_ALL));
  check(okl_graph_end(graph));
  for (int i = 0; i < 10; ++i) check(okl_graph_replay(graph));
  okl_graph_free(graph);
}

static void *launch_many(void *unused) {
  for (int i = 0; i < LAUNCHES; ++i) check(okl_launch(add, 0, x));
  return unused;
}

static void crowd(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i) pthread_create(&threads[i], NULL, launch_many, NULL);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
}

/* One child launches from another folder, and one does nothing. */
static void fork_children(void) {
  for (int i = 0; i < 2; ++i) {
    if (fork() == 0) {
      if (i == 0 && chdir("/") == 0) check(okl_launch(add, COUNT, x));
      exit(0);
    }
    wait(NULL);
  }
}

static char **words;

static void spawn(void) {
  if (fork() == 0) {
    execl(words[0], words[0], words[1], words[2], "transfer", NULL);
    _exit(1);
  }
  wait(NULL);
}

static void free_all(void) {
  okl_kernel_free(add);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_device_free(device);
}

static void vanish(void) { _exit(0); }

static const struct {
  const char *name;
  void (*run)(void);
} errands[] = {{"launch", launch},      {"transfer", transfer}, {"replay", replay}, {"crowd", crowd},
               {"fork", fork_children}, {"spawn", spawn},       {"free", free_all}, {"vanish", vanish}};

int main(int argc, char **argv) {
  if (argc < 3) errx(2, "usage: profiled MODE FILE ERRAND...");
  words = argv;
  check(okl_device_open(argv[1], &device));
  check(okl_kernel_from_file(device, argv[2], "add", NULL, &add));
  check(okl_memory_new_typed(device, OKL_INT32, COUNT, NULL, NULL, &x));
  check(okl_memory_new_typed(device, OKL_INT32, COUNT, NULL, NULL, &y));
  for (int i = 3; i < argc; ++i)
    for (size_t e = 0; e < sizeof errands / sizeof *errands; ++e)
      if (strcmp(argv[i], errands[e].name) == 0) errands[e].run();
  return 0;
}
