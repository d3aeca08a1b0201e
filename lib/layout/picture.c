/* Draws a layout as a table of text or as SVG. */
#include "lib/layout/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CELLS = 65536, LABEL_BYTES = 48 };

typedef struct cell {
  int64_t number; /* An index, or a thread. */
  int value;      /* Which of the thread's. */
  int holders;    /* How many values of any thread are this element. */
} cell;

/* Pages of rows and columns, in column-major order. */
typedef struct grid {
  int rows, columns, pages;
  bool shows_threads;
  int label_width;
  cell *cells;
  char title[OKL_LAYOUT_TEXT_BYTES];
} grid;

static const cell *cell_at(const grid *g, int row, int column, int page) {
  return &g->cells[row + g->rows * (column + g->columns * page)];
}

static const char *label_of(const grid *g, const cell *c, char text[LABEL_BYTES]) {
  if (!g->shows_threads) (void)snprintf(text, LABEL_BYTES, "%" PRId64, c->number);
  else (void)snprintf(text, LABEL_BYTES, "T%" PRId64 "V%d%s", c->number, c->value, c->holders > 1 ? "+" : "");
  return c->holders ? text : ".";
}

/* ---- Filling the grid ---- */

/* A layout's indices, and the sizes of its first two modes. */
typedef struct listing {
  int size, first, second, rank;
  int64_t *indices;
} listing;

static okl_status list(const okl_layout *value, listing *out) {
  okl_mapping room;
  const okl_mapping *layout;
  okl_status status = okl_open_layout(value, &room, &layout);
  if (status != OKL_OK) return status;
  int64_t size = okl_known_size(layout->modes);
  if (size > MOST_CELLS)
    return okl_fail(OKL_ERROR_ARGUMENT, "a picture can have at most %d cells, not %" PRId64, MOST_CELLS,
                    size);
  out->size = (int)size;
  out->rank = okl_rank_of(layout->modes);
  out->first = (int)okl_known_size(okl_submode(layout->modes, 0));
  out->second = out->rank > 1 ? (int)okl_known_size(okl_submode(layout->modes, 1)) : 1;
  out->indices = malloc((size_t)size * sizeof *out->indices);
  return out->indices ? okl_layout_indices(value, 0, size, out->indices) : okl_fail_no_memory();
}

static okl_status place_threads(grid *g, const listing *map, int size) {
  for (int i = map->size - 1; i >= 0; --i) {
    int64_t element = map->indices[i];
    if (element < 0 || element >= size)
      return okl_fail(OKL_ERROR_ARGUMENT,
                      "value %d of thread %d is element %" PRId64 ", but the tile has only %d",
                      i / map->first, i % map->first, element, size);
    cell *c = &g->cells[element];
    if (!c->holders || i % map->first <= c->number) *c = (cell){i % map->first, i / map->first, c->holders};
    ++c->holders;
  }
  return OKL_OK;
}

/* `frame` gives the rows and columns. It is `map` itself, unless threads are shown. */
static okl_status fill(grid *g, const listing *map, const listing *frame) {
  g->rows = frame->rank > 1 ? frame->first : 1;
  g->columns = frame->rank > 1 ? frame->second : frame->first;
  g->pages = frame->size / (frame->first * frame->second);
  if (!(g->cells = calloc((size_t)frame->size, sizeof *g->cells))) return okl_fail_no_memory();
  okl_status status = g->shows_threads ? place_threads(g, map, frame->size) : OKL_OK;
  char text[LABEL_BYTES];
  g->label_width = snprintf(NULL, 0, "%d", g->columns - 1);
  for (int i = 0; i < frame->size; ++i) {
    if (!g->shows_threads) g->cells[i] = (cell){map->indices[i], 0, 1};
    int width = (int)strlen(label_of(g, &g->cells[i], text));
    if (width > g->label_width) g->label_width = width;
  }
  return status;
}

/* ---- Writing it ---- */

static void write_table(const grid *g, FILE *out) {
  char text[LABEL_BYTES];
  int margin = snprintf(NULL, 0, "%d", g->rows - 1);
  fprintf(out, "%s\n", g->title);
  for (int page = 0; page < g->pages; ++page) {
    if (g->pages > 1) fprintf(out, "\n(_,_,%d)\n", page);
    fprintf(out, "%*s", margin + 2, "");
    for (int column = 0; column < g->columns; ++column) fprintf(out, " %*d", g->label_width, column);
    fprintf(out, "\n%*s", margin + 2, "+");
    for (int i = 0; i < g->columns * (g->label_width + 1); ++i) fputc('-', out);
    for (int row = 0; row < g->rows; ++row) {
      fprintf(out, "\n%*d |", margin, row);
      for (int column = 0; column < g->columns; ++column)
        fprintf(out, " %*s", g->label_width, label_of(g, cell_at(g, row, column, page), text));
    }
    fputc('\n', out);
  }
}

/* In pixels. */
enum { LETTER = 8, ROW = 26, MARGIN = 48, BASELINE = 17, TITLE = 32 };

/* Neighbouring numbers differ in hue, and those eight apart in depth. */
static const char *color_of(const cell *c) {
  static const char *const colors[] = {"#c6dbf7", "#ffdcb8", "#c8ecc4", "#f9c6c6", "#dfd0f2", "#fdf3b0",
                                       "#bfeeec", "#f8d0ea", "#92bbee", "#f9b877", "#94d690", "#f09a9a",
                                       "#bfa3e3", "#eedc6c", "#7fd6d3", "#eca3d2"};
  return c->holders ? colors[c->number & 15] : "#ffffff";
}

static void draw_page(const grid *g, int page, int top, int width, FILE *out) {
  static const char heading[] = "<text x=\"%d\" y=\"%d\" fill=\"#666\">%d</text>\n";
  char text[LABEL_BYTES];
  if (g->pages > 1)
    fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"9\">(_,_,%d)</text>\n", MARGIN / 2, top + BASELINE,
            page);
  for (int column = 0; column < g->columns; ++column)
    fprintf(out, heading, MARGIN + column * width + width / 2, top + BASELINE, column);
  for (int row = 0; row < g->rows; ++row) {
    int y = top + (row + 1) * ROW;
    fprintf(out, heading, MARGIN / 2, y + BASELINE, row);
    for (int column = 0; column < g->columns; ++column) {
      const cell *c = cell_at(g, row, column, page);
      int x = MARGIN + column * width;
      fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\" stroke=\"#444\"/>", x, y,
              width, ROW, color_of(c));
      fprintf(out, "<text x=\"%d\" y=\"%d\">%s</text>\n", x + width / 2, y + BASELINE, label_of(g, c, text));
    }
  }
}

static void write_svg(const grid *g, FILE *out) {
  int cell_width = (g->label_width + 2) * LETTER, page_height = (g->rows + 1) * ROW + LETTER;
  int title_width = ((int)strlen(g->title) + 2) * LETTER, width = MARGIN + g->columns * cell_width + LETTER;
  if (width < title_width) width = title_width;
  fprintf(
      out,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"monospace\" "
      "font-size=\"13\" text-anchor=\"middle\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
      "<text x=\"%d\" y=\"%d\" text-anchor=\"start\">%s</text>\n",
      width, TITLE + g->pages * page_height, LETTER, BASELINE + LETTER / 2, g->title);
  for (int page = 0; page < g->pages; ++page) draw_page(g, page, TITLE + page * page_height, cell_width, out);
  fputs("</svg>\n", out);
}

static okl_status write_picture(const grid *g, okl_layout_picture picture, char **out) {
  size_t length;
  FILE *stream = open_memstream(out, &length);
  if (!stream) return okl_fail_no_memory();
  (picture == OKL_LAYOUT_SVG ? write_svg : write_table)(g, stream);
  bool failed = ferror(stream);
  if (fclose(stream) == 0 && !failed && *out) return OKL_OK;
  free(*out);
  *out = NULL;
  return okl_fail_no_memory();
}

okl_status okl_layout_draw(const okl_layout *layout, const okl_layout *tile, okl_layout_picture picture,
                           char **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  if ((unsigned)picture > OKL_LAYOUT_SVG)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d is no okl_layout_picture", (int)picture);
  listing map = {0}, frame = {0};
  grid g = {.shows_threads = tile};
  okl_layout strided;
  okl_status status = list(layout, &map);
  if (status == OKL_OK && tile) status = list(tile, &frame);
  if (status == OKL_OK) status = okl_layout_make(layout, NULL, &strided);
  if (status == OKL_OK) status = fill(&g, &map, tile ? &frame : &map);
  if (status == OKL_OK) {
    okl_layout_print(&strided, g.title);
    status = write_picture(&g, picture, out);
  }
  free(g.cells);
  free(frame.indices);
  free(map.indices);
  return status;
}
