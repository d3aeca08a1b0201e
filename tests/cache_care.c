/* A cache that many processes share: compiling once, layers, the size limit and `okl cache`. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <sys/stat.h>

static void write_kernels(void) {
  write_test_file("k.okl", "@kernel void run(int *x) {\n"
                           "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) x[i] = N;\n"
                           "}\n");
  write_test_file("native.c",
                  "#include \"n.h\"\n#warning mind the gap\nextern \"C\" void run(int *x) { *x = N; }\n");
  write_test_file("n.h", "#define N 1\n");
  setenv("PATH", format_text("%s:%s", built_file("bin"), getenv("PATH")), 1);
  setenv("TMPDIR", test_path(""), 1);
}
TestSuite(cache_care, .init = write_kernels);

#define COMPILE "okl compile -m Serial k.okl run "
#define NATIVE "-m Serial -k 'okl: {enabled: false}' native.c run"
#define expect_output(command, output) cr_expect_str_eq(shell(0, command), output, "%s", command)

static void require_program(const char *name) {
  if (!have_program(name)) cr_skip_test("%s is not installed", name);
}

/* Returns the entry's path, quoted for the shell. */
static const char *compile(int n) {
  const char *line = shell(0, format_text(COMPILE "-D N=%d", n));
  return format_text("'%.*s'", (int)strcspn(line, "\n"), line);
}

static void expect_one_compile_by_16(const char *arguments) {
  shell(0, format_text("rm -rf cache; for i in $(seq 16); do OCCA_VERBOSE=1 okl compile %s >path.$i "
                       "2>said.$i & done; wait",
                       arguments));
  expect_output("cat said.* | grep -c 'okl: compiling'", "1\n");
  expect_output("cat path.* | uniq -c | awk '{print $1}'", "16\n");
  shell(1, "ls cache/cache | grep -E 'lock|tmp'");
}

Test(cache_care, sixteen_processes_run_one_compile) {
  expect_one_compile_by_16("-m Serial -D N=1 k.okl run");
  if (is_tested("OpenCL")) expect_one_compile_by_16("-m OpenCL -D N=1 k.okl run");
}

Test(cache_care, sixteen_processes_run_one_compile_of_a_native_kernel) {
  require_program("c++");
  expect_one_compile_by_16(NATIVE);
}

Test(cache_care, sixteen_processes_run_one_compile_for_a_gpu) {
  require_compiler("HIP");
  expect_one_compile_by_16("--arch gfx90a -D N=1 k.okl run");
}

/* A compiler that does `first` in its first real compile. */
static void use_compiler_that(const char *first) {
  require_program("gcc");
  const char *script = format_text(
      "#!/bin/sh\ncase \"$*\" in *-shared*) if mkdir started 2>&-; then %s; fi;; esac\nexec gcc \"$@\"\n",
      first);
  setenv("OKL_COMPILER", write_test_file("compiler", script), 1);
  chmod(test_path("compiler"), 0700);
}

Test(cache_care, a_killed_builder_blocks_nobody) {
  use_compiler_that("until [ -e waiting ]; do sleep 0.01; done; sleep 0.2; kill -9 $PPID; exit 1");
  expect_output(
      COMPILE
      "-D N=1 & first=$!; until [ -e started ]; do sleep 0.01; done; touch waiting; timeout 60 " COMPILE
      "-D N=1 >path; wait $first 2>&-; echo $? >first; test -s path",
      "");
  expect_output("cat first", "137\n");
  shell(1, "ls cache/cache | grep -E 'lock|tmp'");
}

Test(cache_care, leftovers_are_removed_once_they_are_old) {
  use_compiler_that("kill -9 $PPID; exit 1");
  shell(137, COMPILE "-D N=1; exit $?");
  write_test_file("cache/cache/okl-0123456789abcdef0123456789abcdef.tmp", "half an entry");
  const char *count = "ls . cache/cache | grep -cE 'lock$|tmp$|^okl-build-'";
  shell(0, "touch -d '2 days ago' cache/cache/*.stamp");
  compile(2);
  expect_output(count, "3\n");
  shell(0, "touch -d '2 days ago' cache/cache/* okl-build-*");
  compile(3);
  cr_expect_str_eq(shell(1, count), "0\n");
}

Test(cache_care, clearing_it_during_a_compile_does_no_harm) {
  use_compiler_that("okl cache clear; rm -r cache");
  shell(0, format_text("test -s %s && test -e started", compile(1)));
}

Test(cache_care, a_warm_build_writes_nothing) {
  const char *path = compile(1), *state = "stat -c '%n %y %z' cache/cache cache/cache/*",
             *before = shell(0, state);
  cr_expect_str_eq(compile(1), path);
  expect_output(state, before);
}

Test(cache_care, layers_are_read_and_never_changed) {
  compile(1);
  shell(0, "mv cache 'the site' && touch -d '2 days ago' 'the site'/cache/*");
  const char *state = "stat -c '%n %y' 'the site'/cache/*", *before = shell(0, state);
  setenv("OKL_CACHE_LAYERS", format_text("%s::%s", test_path("absent"), test_path("the site")), 1);
  const char *in_layer = compile(1), *own = compile(2), *list = shell(0, "okl cache list");
  expect_contains(in_layer, test_path("the site/cache/"));
  expect_contains(own, test_path("cache/cache/"));
  expect_contains(list, "k.okl  (layer)\n");
  shell(0, "okl cache clear");
  expect_output(state, before);

  shell(0, format_text("truncate -s 100 %s", in_layer));
  own = compile(1);
  expect_contains(own, test_path("cache/cache/"));
}

Test(cache_care, the_least_recently_used_entries_make_room) {
  const char *used = compile(1), *unused = compile(2),
             *foreign = write_test_file("cache/cache/okl-mine.so", "");
  shell(0, format_text("touch -d '3 days ago' %s '%s'; touch -d '2 days ago' %s", used, foreign, unused));
  compile(1);
  long bytes = strtol(shell(0, format_text("stat -c %%s %s", used)), NULL, 10);
  setenv("OKL_CACHE_LIMIT", format_text("%.1fk", 2.5 * (double)bytes / 1024), 1);
  shell(0, format_text("test -e %s -a -e %s -a -e '%s' -a ! -e %s", compile(3), used, foreign, unused));

  setenv("OKL_CACHE_LIMIT", "1 byte", 1);
  const char *said = shell(0, format_text(COMPILE "-D N=4 && test -e %s", used));
  expect_contains(said, "OKL_CACHE_LIMIT must be a size such as 500M, not '1 byte'");
  setenv("OKL_CACHE_LIMIT", "1", 1);
  shell(0, format_text("test -e %s -a ! -e %s", compile(5), used));
}

Test(cache_care, nothing_is_loaded_from_a_folder_that_any_user_may_write) {
  compile(1);
  const char *folders[] = {"cache", "cache/cache"};
  write_test_file("cache/config.json", "{kernel: {okl: {compiler: 'planted'}}}");
  for (size_t i = 0; i < COUNT_OF(folders); ++i) {
    chmod(test_path(folders[i]), 01777);
    const char *why = format_text("any user may write the cache folder '%s'", test_path(folders[i]));
    const char *said = shell(1, "OCCA_VERBOSE=1 " COMPILE "-D N=1"), *listed = shell(1, "okl cache list");
    expect_contains(said, why);
    expect_contains(said, "loading 'run' from memory");
    expect_contains(listed, why);
    said = shell(0, "rm -rf own; OKL_CACHE_LAYERS=cache OCCA_CACHE_DIR=$PWD/own " COMPILE "-D N=1");
    expect_contains(said, "any user may write");
    expect_contains(said, test_path("own/cache/"));
    chmod(test_path(folders[i]), 0755);
  }
}

Test(cache_care, the_command_lists_shows_and_verifies) {
  require_program("c++");
  expect_output("okl cache list", "0.0 MiB in all\n");
  const char *path = compile(4321);
  shell(0, "okl compile " NATIVE);
  expect_output("okl cache list | awk '/KiB/ {print $2, $7, $8}' | sed 's| [^ ]*/| |' | sort",
                "so run k.okl\nso run native.c\n");
  const char *shown = shell(0, "okl cache show $(okl cache list | awk '/k.okl/ {print $1}')");
  expect_contains(shown, "kernel   run\n");
  expect_contains(shown, " -O");
  expect_contains(shown, "4321");
  shown = shell(0, "okl cache show $(okl cache list | awk '/native.c/ {print $1}')");
  expect_contains(shown, "warning: #warning mind the gap");

  shell(0, format_text("okl cache verify && sed -i s/4321/4320/ %s", path));
  const char *verified = shell(1, "okl cache verify");
  expect_contains(verified, format_text("damaged  %.*s\n", (int)strlen(path) - 2, path + 1));
  expect_contains(verified, " intact, 1 damaged");
  compile(4321);
  shell(0, "okl cache verify");
}

Test(cache_care, the_command_names_mistakes) {
  const char *cases[][2] = {{"", "needs ACTION"},
                            {"tidy", "no action 'tidy'"},
                            {"show", "needs a KEY"},
                            {"show abc", "no entry's key starts with 'abc'"},
                            {"clear abc", "does not take 'abc'"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    const char *said = shell(1, format_text("okl cache %s", cases[i][0]));
    expect_contains(said, cases[i][1]);
  }
  expect_error(okl_cache_visit(NULL, NULL, NULL), OKL_ERROR_ARGUMENT, "visitor");
}

Test(cache_care, clearing_removes_only_our_files) {
  write_test_file("cache/config.json", "{}");
  write_test_file("cache/cache/0123456789abcdef/binary", "");
  write_test_file("cache/cache/okl-notes.txt", "");
  write_test_file("cache/cache/okl-0123456789abcdef0123456789abcdef.so.saved", "");
  write_test_file("cache/cache/okl-0123456789abcdef0123456789abcdef.dir/file", "");
  const char *before = shell(0, "find cache | sort");
  compile(1);
  write_test_file("cache/cache/okl-0123456789abcdef0123456789abcdef.lock", "");
  expect_output("okl cache clear && find cache | sort", before);
}
