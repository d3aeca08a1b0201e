/* The cores that this process may use. */
#include "lib/base/cores.h"

#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>

/* OMP_PROC_BIND pins the calling thread to one place, so its own mask is not all that the process has. */
static void add_places(cpu_set_t *set) {
  int ids[CPU_SETSIZE];
  for (int place = 0; place < omp_get_num_places(); ++place) {
    int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; ++i) CPU_SET(ids[i], set);
  }
}
#else
static void add_places(cpu_set_t *set) { (void)set; }
#endif

/* The number at word `index` of a file, or 0. */
static double read_number(const char *folder, const char *name, int index) {
  char path[PATH_MAX];
  okl_bytes text;
  if (!okl_join_path(folder, name, path) || okl_read_file(path, PATH_MAX, &text) != 0) return 0;
  char *rest = text.bytes;
  long long number = 0;
  for (int i = 0; i <= index; ++i) number = strtoll(rest, &rest, 10);
  free(text.bytes);
  return (double)number;
}

/* In cores. No limit is written "max" in version 2 of cgroups, and -1 in version 1. */
static double read_own_quota(const char *folder, bool is_version_2) {
  double time = read_number(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  if (time <= 0) return INFINITY;
  return time / read_number(folder, is_version_2 ? "cpu.max" : "cpu.cfs_period_us", is_version_2);
}

/* The least of a group and of those above it. */
static double read_group_quota(const char *group, bool is_version_2) {
  const char *root = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
  char folder[PATH_MAX];
  double least = INFINITY;
  if (!okl_join_path(root, group + strspn(group, "/"), folder)) return least;
  for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0')
    least = fmin(least, read_own_quota(folder, is_version_2));
  return least;
}

static double quota = INFINITY;

/* Each line is NUMBER:CONTROLLERS:GROUP, where version 2 names no controllers. */
static void read_quota(void) {
  okl_bytes text;
  if (okl_read_file("/proc/self/cgroup", OKL_TEXT_LIMIT, &text) != 0) return;
  for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    for (const char *name; line && (name = strsep(&controllers, ","));)
      if (!*name || strcmp(name, "cpu") == 0) quota = fmin(quota, read_group_quota(line, !*name));
  }
  free(text.bytes);
}

/* The node's cores for each of the ranks that a launcher says it has started there. */
static double share_of_node(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                      "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                                      "SLURM_STEP_TASKS_PER_NODE"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    const char *text = okl_variable(names[i]);
    long ranks = text ? strtol(text, NULL, 10) : 0;
    if (ranks > 1) return floor((double)sysconf(_SC_NPROCESSORS_ONLN) / (double)ranks);
  }
  return INFINITY;
}

okl_cores okl_usable_cores(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_quota);
  okl_cores cores = {0};
  sched_getaffinity(0, sizeof cores.set, &cores.set);
  add_places(&cores.set);
  cores.count = (int)fmax(1, fmin(fmin(CPU_COUNT(&cores.set), share_of_node()), ceil(quota)));
  return cores;
}
