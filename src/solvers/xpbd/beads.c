/* Copies a block's particles into the order of its cells for a round, with their contacts, and back. */
#include "base/hash.h"
#include "solvers/xpbd/crowd.h"

#include <string.h>

static const double GRAIN_REACH = 1.4; // in spacings, of the lists where there is no liquid

static real tag_of(int64_t id, int body) {
  return (real)(1 + (hash_mix((uint64_t)id) + (uint64_t)body * 7919) % 65535);
}

/* A grain lies a hair off its particle, so that a lattice of them is not in perfect balance. */
static Quad off_center(const Crowd *crowd, const Block *block, const Bead *bead) {
  const uint64_t bits = hash_mix((uint64_t)bin_id(&block->bins[bead->kind], bead->index));
  const Quad draw = {(real)(bits >> 16 & 255), (real)(bits >> 24 & 255), (real)(bits >> 32 & 255), 128};
  return (crowd->kinds[bead->kind].grain ? (real)((1 - DIAMETER) / 256) : 0) * (draw - 128);
}

static Vec3 point_of(const Crowd *crowd, const Block *block, int bead) {
  return scene_wrap(crowd->world->scene,
                    place_point(&crowd->cloud, block, ((CrowdBlock *)block->scratch)->channels[PLACE][bead]));
}

static void apply_forces(Crowd *crowd, Block *block) {
  const World *world = crowd->world;
  CrowdBlock *own = block->scratch;
  const double time = world->time + world->dt / 2;
  EACH(force, world->scene->forces) {
    const Quad uniform = force->uniform ? quad_of(formula_vector(&force->acceleration, vec3_all(0), time)) : (Quad){0};
    for (int kind = 0; kind < crowd->cloud.blocks.kind_count; kind++)
      crowd->kinds[kind].forced = force_acts_on(force, crowd->cloud.species[kind].owner->body->is.name);
    for (int i = 0; i < own->count; i++) {
      Bead *bead = &own->beads[i];
      if (!crowd->kinds[bead->kind].forced) continue;
      bead->acceleration +=
          force->uniform
              ? uniform
              : quad_of(force_acceleration(force, point_of(crowd, block, i), vec3_of(bead->velocity), time, world->dt));
    }
  }
  for (int i = 0; world->scene->emitters.count && i < own->count; i++) {
    Bead *bead = &own->beads[i];
    Vec3 velocity;
    bead->pumped = cloud_in_nozzle(&crowd->cloud, block, bead->kind, bead->index, SUPPORT, &velocity);
    if (bead->pumped) bead->velocity = quad_of(velocity);
  }
}

static void find_rims(Crowd *crowd, Block *block) {
  CrowdBlock *own = block->scratch;
  const double reach = crowd->cloud.spacing + 2 * crowd->travel;
  Vec3 center;
  const double radius = cloud_block_ball(&crowd->cloud, block, &center);
  bool near_obstacle = false;
  EACH(prop, crowd->scenery.props) near_obstacle |= collider_clearance(&prop->collider, center) < radius + reach;
  own->rims.count = 0;
  for (int i = 0; i < own->count; i++) {
    const Feel *feel = &crowd->kinds[own->beads[i].kind].feel;
    const Vec3 point = point_of(crowd, block, i);
    own->planes.count = 0;
    planes_of_walls(&crowd->scenery, feel, point, reach - feel->wall_skin, &own->planes);
    if (own->planes.count ||
        (near_obstacle && planes_of_obstacles(&crowd->scenery, feel, point, reach, &own->planes) < reach))
      LIST_ADD(own->rims, (Rim){i});
  }
}

void beads_load(Crowd *crowd, Block *block) {
  CrowdBlock *own = block->scratch;
  const Blocks *blocks = &crowd->cloud.blocks;
  own->count = block_particles(blocks, block);
  const size_t length = padded(own->count), each = CROWD_CHANNELS * sizeof(Quad) + sizeof(Bead);
  void *memory = buffer_fit(&own->storage, length * each + (length / crowd->kernels->lanes + 1) * sizeof(int));
  own->beads = (Bead *)channels_carve(memory, BIT(CROWD_CHANNELS) - 1, length, own->channels);
  own->list_starts = (int *)(own->beads + length);
  LIST_RESERVE(crowd->sums, 2 * length);

  const int *slots = neighbours_sort(&crowd->neighbours, block, own->starts);
  const Quad cell = quad_of(times(1 / crowd->cloud.spacing, blocks->lattice.cell)),
             gravity = quad_of(crowd->world->scene->gravity);
  for (int kind = 0; kind < blocks->kind_count; kind++) {
    const Bin *bin = &block->bins[kind];
    for (int index = 0; index < bin->count; index++) {
      const int i = *slots++;
      Bead *bead = &own->beads[i];
      *bead = (Bead){quad_of(bin_vec3(bin, index, VELOCITY_OFFSET)), gravity, .index = index, .kind = kind};
      bead->allowance = *bead_stored(block, bead, ALLOWANCE);
      for (int axis = 0; crowd->kinds[kind].grain && axis < 3; axis++)
        bead->correction[axis] = *bead_stored(block, bead, LAST_CORRECTION + axis);
      own->channels[PLACE][i] = cell * quad_of(bin_vec3(bin, index, POSITION_OFFSET));
      own->channels[WAY][i] =
          (Quad){0, 0, 0, tag_of(bin_id(bin, index), crowd->cloud.species[kind].owner->body->index)};
      own->channels[TRAITS][i] = crowd->kinds[kind].traits;
    }
  }
  apply_forces(crowd, block);
  find_rims(crowd, block);
  for (int i = 0; crowd->has_grains && i < own->count; i++)
    own->channels[PLACE][i] += off_center(crowd, block, &own->beads[i]);
}

/* A particle's list: the tags of its neighbours, and its lane of their contacts. */
typedef struct {
  int length;
  const uint16_t *tags;
  real *contacts;
  size_t lanes;
} List;

static List list_of(const Crowd *crowd, const CrowdBlock *own, int bead) {
  const int lanes = crowd->kernels->lanes, *start = own->list_starts + bead / lanes,
            length = (start[1] - start[0]) / lanes;
  return (List){length, own->tags + start[0] + bead % lanes,
                own->contacts + (size_t)CONTACT_COLUMNS * start[0] + bead % lanes, (size_t)lanes};
}

static real *contact_at(const List *list, int entry, int column) {
  return list->contacts + (size_t)(entry * CONTACT_COLUMNS + column) * list->lanes;
}

/* A stored tag is negative for a smooth contact, and 0 after the last. */
static void recall_contacts(const Crowd *crowd, const Block *block, int i) {
  const CrowdBlock *own = block->scratch;
  const List list = list_of(crowd, own, i);
  const real *stored = bead_stored(block, &own->beads[i], CONTACT_TAGS),
             *strains = bead_stored(block, &own->beads[i], CONTACT_STRAINS);
  for (size_t k = 0; k < KEPT_CONTACTS && stored[k * PAGE] != 0; k++) {
    int entry = 0;
    while (entry < list.length && list.tags[entry * list.lanes] != fabs(stored[k * PAGE])) entry++;
    if (entry == list.length) continue;
    AXES(axis) *contact_at(&list, entry, axis) = strains[(3 * k + axis) * PAGE];
    *contact_at(&list, entry, 3) = stored[k * PAGE] < 0 ? SMOOTH : ROUGH;
  }
}

static void keep_contacts(const Crowd *crowd, const Block *block, int i) {
  const CrowdBlock *own = block->scratch;
  const List list = list_of(crowd, own, i);
  real *stored = bead_stored(block, &own->beads[i], CONTACT_TAGS),
       *strains = bead_stored(block, &own->beads[i], CONTACT_STRAINS);
  size_t k = 0;
  for (int entry = 0; entry < list.length && k < KEPT_CONTACTS; entry++) {
    const real state = *contact_at(&list, entry, 3);
    if (state == APART) continue;
    AXES(axis) strains[(3 * k + axis) * PAGE] = *contact_at(&list, entry, axis);
    stored[k++ * PAGE] = (real)(state == SMOOTH ? -list.tags[entry * list.lanes] : list.tags[entry * list.lanes]);
  }
  if (k < KEPT_CONTACTS) stored[k * PAGE] = 0;
}

void beads_list(Crowd *crowd, Block *block) {
  CrowdBlock *own = block->scratch;
  Neighbours *neighbours = &crowd->neighbours;
  const int outer = crowd_phase(crowd, crowd->phases.search);
  if (!neighbours_list(neighbours, block, crowd->has_liquid ? SUPPORT : GRAIN_REACH, own->list_starts, crowd->error)) {
    memset(own->list_starts, 0, (padded(own->count) / crowd->kernels->lanes + 1) * sizeof(int));
    neighbours->search.entries.count = 0;
  }
  const size_t entries = neighbours->search.entries.count, contacts = crowd->has_grains ? entries : 0;
  own->contacts = buffer_fit(&own->list_storage,
                             contacts * CONTACT_COLUMNS * sizeof(real) + (entries + contacts) * sizeof(uint16_t));
  own->entries = (uint16_t *)(own->contacts + contacts * CONTACT_COLUMNS), own->tags = own->entries + entries;
  if (contacts) memset(own->contacts, 0, contacts * CONTACT_COLUMNS * sizeof(real));
  if (entries) memcpy(own->entries, neighbours->search.entries.items, entries * sizeof(uint16_t));
  for (size_t i = 0; i < contacts; i++) own->tags[i] = (uint16_t)neighbours->stage.channels[WAY][own->entries[i]][3];
  for (int i = 0; contacts && i < own->count; i++)
    if (crowd->kinds[own->beads[i].kind].grain) recall_contacts(crowd, block, i);
  crowd_phase(crowd, outer);
}

void beads_store(Crowd *crowd, Block *block) {
  const CrowdBlock *own = block->scratch;
  const Vec3 cell = times(1 / crowd->cloud.spacing, crowd->cloud.blocks.lattice.cell);
  const Quad size = {(real)cell.x, (real)cell.y, (real)cell.z, 1};
  for (int i = 0; i < own->count; i++) {
    const Bead *bead = &own->beads[i];
    const Bin *bin = &block->bins[bead->kind];
    const Vec3 before = bin_vec3(bin, bead->index, POSITION_OFFSET);
    const Vec3 after =
        vec3_of((own->channels[PLACE][i] - (crowd->has_grains ? off_center(crowd, block, bead) : (Quad){0})) / size);
    if (!(dot(sub(after, before), sub(after, before)) < 4)) {
      world_fail(crowd->world, crowd->cloud.species[bead->kind].owner->body,
                 cloud_position(&crowd->cloud, block, bead->kind, bead->index),
                 vec3_finite(after) ? "a particle ran away, by over four spacings at once" : "a velocity is not finite",
                 "raise solvers.xpbd.substeps or make it auto, and check the formulas that act there", crowd->error);
      return;
    }
    bin_set_vec3(bin, bead->index, POSITION_OFFSET, after);
    bin_set_vec3(bin, bead->index, VELOCITY_OFFSET, vec3_of(bead->velocity));
    *bead_stored(block, bead, ALLOWANCE) = bead->allowance;
    crowd->fastest = greater(crowd->fastest, quad_dot(bead->velocity, bead->velocity));
    if (crowd->kinds[bead->kind].grain) {
      AXES(axis) *bead_stored(block, bead, LAST_CORRECTION + axis) = bead->correction[axis];
      keep_contacts(crowd, block, i);
    } else {
      *bead_stored(block, bead, PRESSURE) =
          (real)(own->channels[PLACE][i][3] * square(crowd->cloud.spacing / crowd->step));
      *bead_stored(block, bead, FULLNESS) = bead->fullness;
    }
  }
}
