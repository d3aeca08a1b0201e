/* Keeps a source that has line markers from claiming lines that are not its own. */
#include "okl/emit/cpu/target.h"

#include <stdlib.h>
#include <string.h>

static const char marker[] = "#line ";

void okl_add_pinned(okl_text *source, const char *code) {
  int number = -1;
  bool is_marked = true;
  for (const char *line = code, *end; *line; line = end) {
    end = strchrnul(line, '\n');
    bool is_marker = strncmp(line, marker, strlen(marker)) == 0;
    if (is_marker) number = (int)strtol(line + strlen(marker), NULL, 10);
    /* A closing brace has code too, but we do not know where the user's is. */
    bool is_brace = line + strspn(line, " }") == end;
    if (!is_marker && !is_marked && number >= 0)
      okl_text_format(source, "%s%d\n", marker, is_brace ? 0 : number);
    is_marked = is_marker || (end > line && end[-1] == '\\');
    end += *end == '\n';
    okl_text_add(source, line, (size_t)(end - line));
  }
}

void okl_add_support(const okl_unit *unit, okl_text *source, const char *code) {
  static const char hide[] = "#ifdef __clang__\n"
                             "#define inline inline __attribute__((nodebug))\n"
                             "#define always_inline always_inline, nodebug\n"
                             "#else\n"
                             "#define inline inline __attribute__((artificial))\n"
                             "#endif\n";
  bool hides = okl_marks_lines_for_tools(unit);
  okl_text_put(source, hides ? hide : "");
  okl_text_put(source, code);
  okl_text_put(source, hides ? "#undef inline\n#undef always_inline\n" : "");
}
