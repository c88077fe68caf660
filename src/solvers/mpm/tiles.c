#include "solvers/mpm/tiles.h"

#include <string.h>

Quad *tile_find(const Tile *tile, PlaneKey key) {
  EACH(plane, tile->planes)
    if (memcmp(&plane->key, &key, sizeof key) == 0) return plane->nodes;
  return NULL;
}

Quad *tile_ensure(Tile *tile, Pool *pool, PlaneKey key) {
  Quad *nodes = tile_find(tile, key);
  if (!nodes) LIST_ADD(tile->planes, (Plane){key, nodes = pool_take_cleared(pool)});
  return nodes;
}

WallMarks *tile_find_marks(const Tile *tile, int body) {
  EACH(marks, tile->marks)
    if (marks->body == body) return marks;
  return NULL;
}

WallMarks *tile_ensure_marks(Tile *tile, int body) {
  if (!tile_find_marks(tile, body)) LIST_ADD(tile->marks, (WallMarks){body});
  return tile_find_marks(tile, body);
}

void tile_clear(Tile *tile, Pool *pool) {
  const Box box = tile->box;
  EACH(plane, tile->planes) {
    for (int x = box.low[0]; x < box.high[0]; x++)
      memset(plane->nodes + node_index(x, box.low[1], 0), 0, (size_t)(box.high[1] - box.low[1]) * TILE * sizeof(Quad));
    pool_give(pool, plane->nodes);
  }
  tile->planes.count = tile->marks.count = 0;
  tile->box = EMPTY_BOX;
}

void tile_free(Tile *tile, Pool *pool) {
  tile_clear(tile, pool);
  LIST_FREE(tile->planes);
  LIST_FREE(tile->marks);
}

/* The nodes of a block's tile that it shares with a neighbour. Seen from there, they lie `shift` further. */
typedef struct {
  _Alignas(sizeof(Quad)) Box box; // in a parcel the planes follow, and then the marks
  int shift[3];
  int planes, marks;
} Overlap;

typedef struct {
  _Alignas(sizeof(Quad)) PlaneKey key;
} PlaneLabel;

static bool is_empty(Box box) {
  return box.low[0] >= box.high[0] || box.low[1] >= box.high[1] || box.low[2] >= box.high[2];
}

/* Toward a lower neighbour the shift is that neighbour's width, which is added on its side. */
static Overlap overlap_toward(const Block *block, int direction) {
  const Tile *tile = block->scratch;
  Overlap overlap = {tile->box, .planes = (int)tile->planes.count, (int)tile->marks.count};
  AXES(axis) {
    int step = direction_step(direction, axis);
    if (step < 0) overlap.box.high[axis] = lesser_int(overlap.box.high[axis], 2);
    if (step > 0) overlap.box.low[axis] = greater_int(overlap.box.low[axis], block->width[axis]);
    if (step > 0) overlap.shift[axis] = -block->width[axis];
  }
  return overlap;
}

void tile_pack(void *unused, const Block *block, int direction, Buffer *out) {
  (void)unused;
  const Tile *tile = block->scratch;
  Overlap overlap = overlap_toward(block, direction);
  const Box box = overlap.box;
  if (is_empty(box)) return;
  buffer_append(out, &overlap, sizeof overlap);
  EACH(plane, tile->planes) {
    buffer_append(out, &(PlaneLabel){plane->key}, sizeof(PlaneLabel));
    for (int x = box.low[0]; x < box.high[0]; x++)
      for (int y = box.low[1]; y < box.high[1]; y++)
        buffer_append(out, &plane->nodes[node_index(x, y, box.low[2])],
                      (size_t)(box.high[2] - box.low[2]) * sizeof(Quad));
  }
  EACH(marks, tile->marks) {
    buffer_append(out, &marks->body, sizeof marks->body);
    for (int x = box.low[0]; x < box.high[0]; x++)
      buffer_append(out, &marks->rows[x][box.low[1]], (size_t)(box.high[1] - box.low[1]) * sizeof(uint32_t));
  }
}

/* Adds the nodes of `common`, from those that fill `box`. */
static void add_box(Quad *to, const Box *common, const Box *box, const Quad *from, int x_stride, int y_stride) {
  const int rows = common->high[1] - common->low[1], height = common->high[2] - common->low[2];
  from += (common->low[0] - box->low[0]) * x_stride + (common->low[1] - box->low[1]) * y_stride + common->low[2] -
          box->low[2];
  to += node_at(common->low);
  for (int left = common->high[0] - common->low[0]; left; left--, from += x_stride, to += TILE * TILE) {
    for (int y = 0; y < rows; y++) {
      const Quad *source = from + (ptrdiff_t)y * y_stride;
      Quad *target = to + (ptrdiff_t)y * TILE;
      __builtin_prefetch(source + x_stride), __builtin_prefetch(source + x_stride + height - 1);
      for (int z = 0; z < height; z++) target[z] += source[z];
    }
  }
}

static void add_marks(WallMarks *to, const Box *common, const Box *box, int rise, const uint32_t *from, int x_stride) {
  const uint32_t wanted = ((1U << common->high[2]) - (1U << common->low[2])) * (1 + (1 << TILE) + (1 << 2 * TILE));
  for (int x = common->low[0]; x < common->high[0]; x++)
    for (int y = common->low[1]; y < common->high[1]; y++) {
      const uint32_t row = from[(x - box->low[0]) * x_stride + y - box->low[1]];
      to->rows[x][y] |= wanted & (rise < 0 ? row >> -rise : row << rise);
    }
}

static void add_neighbour(const Block *block, int direction, Tile *sum, Pool *pool) {
  const Neighbour *neighbour = &block->neighbours[direction];
  if (!neighbour->block && !neighbour->parcel.size) return;
  Overlap overlap = neighbour->block ? overlap_toward(neighbour->block, DIRECTIONS - 1 - direction)
                                     : *(const Overlap *)neighbour->parcel.data;
  Box box = overlap.box, common; // as seen from here
  AXES(axis) {
    if (direction_step(direction, axis) > 0) overlap.shift[axis] = block->width[axis];
    box.low[axis] += overlap.shift[axis], box.high[axis] += overlap.shift[axis];
    common.low[axis] = greater_int(box.low[axis], sum->box.low[axis]);
    common.high[axis] = lesser_int(box.high[axis], sum->box.high[axis]);
  }
  if (is_empty(common)) return;
  if (neighbour->block) {
    const Tile *tile = neighbour->block->scratch;
    const int *low = overlap.box.low;
    EACH(plane, tile->planes)
      add_box(tile_ensure(sum, pool, plane->key), &common, &box, plane->nodes + node_at(low), TILE * TILE, TILE);
    EACH(marks, tile->marks)
      add_marks(tile_ensure_marks(sum, marks->body), &common, &box, overlap.shift[2],
                (const uint32_t *)marks->rows + low[0] * TILE + low[1], TILE);
    return;
  }
  const int slabs = box.high[0] - box.low[0], rows = box.high[1] - box.low[1], height = box.high[2] - box.low[2];
  const char *at = neighbour->parcel.data + sizeof overlap;
  for (int plane = 0; plane < overlap.planes; plane++) {
    const PlaneLabel *label = (const PlaneLabel *)at;
    add_box(tile_ensure(sum, pool, label->key), &common, &box, (const Quad *)(label + 1), rows * height, height);
    at += sizeof *label + (size_t)(slabs * rows * height) * sizeof(Quad);
  }
  for (const uint32_t *words = (const uint32_t *)at; overlap.marks--; words += 1 + slabs * rows)
    add_marks(tile_ensure_marks(sum, (int)*words), &common, &box, overlap.shift[2], words + 1, rows);
}

static int by_key(const void *first, const void *second) {
  const PlaneKey *a = &((const Plane *)first)->key, *b = &((const Plane *)second)->key;
  if (a->body != b->body || a->layer != b->layer) return COMPARE(2 * a->body + a->layer, 2 * b->body + b->layer);
  return a->channel != b->channel ? COMPARE(a->channel, b->channel) : COMPARE(a->item, b->item);
}

void tile_sum(const Block *block, Tile *sum, Pool *pool) {
  tile_clear(sum, pool);
  sum->box = ((const Tile *)block->scratch)->box;
  for (int direction = 0; direction < DIRECTIONS; direction++) add_neighbour(block, direction, sum, pool);
  LIST_SORT(sum->planes, by_key);
}
