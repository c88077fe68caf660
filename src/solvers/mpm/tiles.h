/* The grid. Each block scatters into a padded tile of its own, then sums all the tiles that overlap it, lowest first.
 * Every block that shares a node therefore finds the same bits there, on whichever rank it lives. */
#pragma once

#include "decomp/blocks.h"

/* A particle in cell c of its block reaches the tile's nodes c to c + 2. Node n lies n - 1/2 cells from the corner. */
enum { TILE = BLOCK_CELLS + 2, NODES = TILE * TILE * TILE };
static inline int node_index(int x, int y, int z) { return (x * TILE + y) * TILE + z; }
static inline int stencil_offset(int node) { return node_index(node / 9, node / 3 % 3, node % 3); }

typedef struct {
  int low[3], high[3]; // high is past the end
} Box;
#define EMPTY_BOX ((Box){{TILE, TILE, TILE}, {0, 0, 0}})
#define EACH_NODE(at, box) \
  for (int at[3] = {(box).low[0]}; (at)[0] < (box).high[0]; (at)[0]++) \
    for ((at)[1] = (box).low[1]; (at)[1] < (box).high[1]; (at)[1]++) \
      for ((at)[2] = (box).low[2]; (at)[2] < (box).high[2]; (at)[2]++)
static inline int node_at(const int at[3]) { return node_index(at[0], at[1], at[2]); }

/* What the four numbers at a node mean. */
typedef enum {
  MOMENTUM, // momentum, then velocity; and mass
  SHAPE,    // the sum of weight x (node - particle in cells, 1); only with several kinds of particle
  OBSTACLE, // for one obstacle, the sum of (normal, 1) over the particles that touch it
  DEPTH,    // for the surfaces of other solvers, the sum of those particles' distances
  PIN       // for one pin, the sum of weight x (velocity, 1) over its particles
} Channel;

/* Each body has its own velocity field, and a second layer of it at nodes that lie across a thin obstacle. */
typedef struct {
  int16_t body, layer, channel, item;
} PlaneKey;

typedef struct {
  PlaneKey key;
  Quad *nodes;
} Plane;

/* The nodes of the particles of one body that touch a wall. Bit TILE axis + z of a row stands for one across that axis.
 */
typedef struct {
  int body;
  uint32_t rows[TILE][TILE];
} WallMarks;

typedef struct {
  LIST(Plane) planes; // zero outside the box
  LIST(WallMarks) marks;
  Box box; // of the nodes in use
} Tile;

static inline PlaneKey plane_key(int body, int layer, Channel channel, int item) {
  return (PlaneKey){(int16_t)body, (int16_t)layer, (int16_t)channel, (int16_t)item};
}
Quad *tile_find(const Tile *tile, PlaneKey key);
Quad *tile_ensure(Tile *tile, Pool *pool, PlaneKey key);
WallMarks *tile_find_marks(const Tile *tile, int body);
WallMarks *tile_ensure_marks(Tile *tile, int body);
/* The pool is for planes alone: it keeps them cleared, since a splash uses little of each. */
void tile_clear(Tile *tile, Pool *pool);
void tile_free(Tile *tile, Pool *pool);

/* For these two, a block's scratch begins with its Tile. */
void tile_pack(void *unused, const Block *block, int direction, Buffer *out);
/* Fills `sum`, within the box of the block's own tile, with its planes in order of their keys. */
void tile_sum(const Block *block, Tile *sum, Pool *pool);
