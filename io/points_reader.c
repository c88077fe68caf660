/* Point lists in rows of text. */
#include "io/readers.h"

#include "base/text.h"
#include "io/cells.h"
#include "io/files.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  Place place;
  Cells cells;
  unsigned marks;
  /* From the header. Without one the separator is 0, and a row has three cells beside empty ones. */
  char separator;
  size_t columns[3], packed[3], width, packed_width; // packed: not counting empty cells
} PointTable;

/* x, y or z, with or without a unit; or as ParaView names them. */
static int axis_of(const char *name) {
  name += strspn(name, "#/ ");
  if (strncmp(name, "Points", 6) == 0 && name[6] && name[7] >= '0' && name[7] <= '2') return name[7] - '0';
  const int axis = tolower((unsigned char)*name) - 'x';
  return axis >= 0 && axis < 3 && !isalnum((unsigned char)name[1]) ? axis : -1;
}

static bool take_header(PointTable *table, char separator) {
  PointTable header = {table->place, table->cells, .separator = separator};
  unsigned found = 0;
  EACH(cell, table->cells) {
    if (cell == table->cells.items && strcmp(*cell, "#") == 0 && separator == ' ') continue;
    const int axis = axis_of(*cell);
    if (axis >= 0 && !(found >> axis & 1))
      header.columns[axis] = header.width, header.packed[axis] = header.packed_width, found |= 1U << axis;
    header.width++, header.packed_width += **cell != '\0';
  }
  if (found == 7) *table = header;
  return found == 7;
}

static bool is_unit(const char *cell) {
  cell += strspn(cell, "[(");
  const size_t length = strcspn(cell, "])");
  static const char *const units[] = {"m", "mm", "cm", "km", "ft", "in", "-"};
  for (int i = 0; i < COUNT_OF(units); i++)
    if (strlen(units[i]) == length && strncmp(cell, units[i], length) == 0) return true;
  return false;
}

/* Before a header, a title may hold a year or a version, but two numbers make a row of data. After it come units. */
static bool is_preamble(const PointTable *table) {
  size_t numbers = 0, units = 0;
  double value;
  EACH(cell, table->cells) numbers += cell_number(*cell, &(unsigned){0}, &value), units += is_unit(*cell);
  return table->separator ? !numbers && units >= 3 : numbers < 2 && numbers < table->cells.count;
}

/* The label of a row that a spreadsheet has worked out from the others. */
static bool is_summary(const char *cell) {
  static const char *const words[] = {"total", "totals", "subtotal", "grand total", "sum", "average", "mean"};
  for (int i = 0; i < COUNT_OF(words); i++)
    if (text_same_word(cell, words[i])) return true;
  return false;
}

static bool take_point(PointTable *table, Surface *vertices, Error *error) {
  Cells *cells = &table->cells;
  EACH(cell, *cells)
    if (is_summary(*cell))
      return FAIL_AT(error, table->place, "the row \"%.20s\" looks like a summary, not a point; remove or rename it",
                     *cell);
  // Runs of tabs may only line the columns up.
  const bool packed = !table->separator || (table->separator == '\t' && table->packed_width == 3 &&
                                            table->columns[0] == 0 && cells->count != table->width);
  if (packed) cells_drop_empty(cells);
  const size_t width = packed ? table->packed_width : table->width;
  if (cells->count > width || ((packed || table->separator == ' ') && cells->count < width))
    return FAIL_AT(error, table->place,
                   "the row has %zu values where %zu are expected; write x, y, z with decimal points, or name the "
                   "columns in a header",
                   cells->count, width);
  Vec3 point;
  AXES(axis) {
    const size_t column = (packed ? table->packed : table->columns)[axis];
    char *cell = column < cells->count ? cells->items[column] : (char[]){""};
    if (!cell_number(cell, &table->marks, &point.at[axis]) || isnan(point.at[axis]))
      return FAIL_AT(error, table->place,
                     "%c is \"%.60s\"; write a finite number in metres, without a unit or marks between thousands",
                     "xyz"[axis], cell);
  }
  LIST_ADD(vertices->vertices, point);
  return table->marks != MARKS_MIXED || FAIL_AT(error, table->place, MIXED_MARKS);
}

static bool parse_points(char *text, PointTable *table, Surface *vertices, Error *error) {
  for (char *line; (line = text_next_line(&text)); table->place.line++) {
    const char *start = line + strspn(line, " \t");
    const bool comment = *start == '#' && !isupper((unsigned char)start[1]); // #N/A is none
    const bool as_header = table->separator && table->separator != ' ' && strchr(line, table->separator);
    const char separator = (char)(as_header ? table->separator : cells_separator(line));
    cells_split(line, separator, &table->cells);
    if (!vertices->vertices.count && (take_header(table, separator) || is_preamble(table))) continue;
    if (table->cells.count && !comment && !take_point(table, vertices, error)) return false;
  }
  return vertices->vertices.count ||
         FAIL_AT(error, ((Place){table->place.file}), "it holds no point; write rows of x, y, z");
}

bool read_points(const char *path, Surface *vertices, Error *error) {
  Buffer text = {0};
  PointTable table = {{path, 1, 1}, .packed = {0, 1, 2}, .packed_width = 3};
  bool read = file_read_text(path, DATA_MOST_BYTES, &text, error) && parse_points(text.items, &table, vertices, error);
  LIST_FREE(text);
  LIST_FREE(table.cells);
  return read;
}
