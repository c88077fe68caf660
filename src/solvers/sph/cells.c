/* Sorts each block's particles by cell into channels, and runs the passes over their pairs. */
#include "solvers/sph/sph.h"

#include <string.h>

static Sorted sorted(const Block *block) {
  const SphBlock *own = block->scratch;
  return (Sorted){own->starts, own->channels};
}

void cells_prepare(Sph *sph) {
  sph->neighbours = (Neighbours){&sph->cloud, sorted, sph->phases.halo};
  neighbours_prepare(&sph->neighbours);
}

void cells_destroy(Sph *sph) {
  neighbours_destroy(&sph->neighbours);
  LIST_FREE(sph->sums);
  LIST_FREE(sph->more);
}

void cells_release_block(void *solver, void *scratch) {
  (void)solver;
  SphBlock *own = scratch;
  LIST_FREE(own->contacts);
  LIST_FREE(own->footings);
  LIST_FREE(own->storage);
  LIST_FREE(own->list_storage);
}

void cells_sort(Sph *sph, Block *block) {
  SphBlock *own = block->scratch;
  const Blocks *blocks = &sph->cloud.blocks;
  own->count = block_particles(blocks, block);
  const size_t length = padded(own->count), each = __builtin_popcount(sph->channels) * sizeof(Quad) + sizeof(Slot);
  void *memory = buffer_fit(&own->storage, length * each + (length / sph->kernels->lanes + 1) * sizeof(int));
  own->slots = (Slot *)channels_carve(memory, sph->channels, length, own->channels);
  own->lists.starts = (int *)(own->slots + length);
  LIST_RESERVE(sph->sums, length);
  LIST_RESERVE(sph->more, 4 * length);

  const int *next = neighbours_sort(&sph->neighbours, block, own->starts);
  const Quad cell = quad_of(times(1 / sph->cloud.spacing, blocks->lattice.cell));
  Slot *const slots = own->slots;
  Quad *const place = own->channels[PLACE], *const motion = own->channels[MOTION];
  for (int kind = 0; kind < blocks->kind_count; kind++) {
    const Bin *bin = &block->bins[kind];
    EACH_PAGE(page, bin) {
      Column *x = bin_columns(bin, page, POSITION_OFFSET), *v = bin_columns(bin, page, VELOCITY_OFFSET);
      bin_fetch(bin, page + 1, POSITION_OFFSET, SOLVER_OFFSET);
      for (int i = 0, count = bin_page_count(bin, page); i < count; i++) {
        const int slot = *next++;
        place[slot] = cell * (Quad){x[0][i], x[1][i], x[2][i], 0};
        motion[slot] = (Quad){v[0][i], v[1][i], v[2][i], 0};
        slots[slot] = (Slot){&x[0][i], kind, .clearance = INFINITY};
      }
    }
  }
  for (int i = 0; sph->channels & BIT(LIQUID) && i < own->count; i++)
    own->channels[LIQUID][i] = sph->kinds[slots[i].kind].liquid;
}

void cells_list_neighbours(Sph *sph, Block *block, Pairs *pairs) {
  SphBlock *own = block->scratch;
  if (!neighbours_list(&sph->neighbours, block, sph->settings->support, own->lists.starts, sph->error)) {
    memset(own->lists.starts, 0, (padded(own->count) / sph->kernels->lanes + 1) * sizeof(int));
    return;
  }
  const Search *search = &sph->neighbours.search;
  const size_t entries = search->entries.count, slopes = sph->settings->method == DFSPH ? entries : 0;
  own->lists.slopes = buffer_fit(&own->list_storage, slopes * sizeof(real) + entries * sizeof(uint16_t));
  own->lists.entries = memcpy(own->lists.slopes + slopes, search->entries.items, entries * sizeof(uint16_t));
  pairs->lists = own->lists;
}

typedef struct {
  Sph *sph;
  Visit *visit;
  void *context;
} Pass;

static void visit_block(void *context, Block *block) {
  const Pass *pass = context;
  Sph *sph = pass->sph;
  SphBlock *own = block->scratch;
  Pairs pairs = {(real)sph->settings->support,
                 (real)sph->scale,
                 &sph->neighbours.stage,
                 own->channels,
                 own->count,
                 own->lists,
                 sph->neighbours.channels & BIT(LIQUID),
                 sph->kinds[0].liquid};
  pass->visit(sph, block, &pairs, pass->context);
}

void cells_pass(Sph *sph, unsigned channels, int phase, Visit *visit, void *context) {
  neighbours_pass(&sph->neighbours, channels & sph->channels, phase, visit_block, &(Pass){sph, visit, context});
}
