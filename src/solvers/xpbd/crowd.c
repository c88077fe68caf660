/* The set-up of liquids and grains, and what they show. */
#include "solvers/xpbd/crowd.h"

#include "particles/spline.h"

#include <string.h>

/* The share of a spacing that sound crosses in a substep. */
static const double LIQUID_COURANT = 0.5, GRAIN_COURANT = 0.3;
static const double LIQUID_SKIN = 0.25; // in spacings; pressure keeps it half a spacing off

static void birth(void *solver, const Birth *born, char *record) {
  (void)solver, (void)born;
  memcpy(record + SOLVER_OFFSET + ALLOWANCE * sizeof(real), &(real){NEWBORN}, sizeof(real));
}

static void show(void *solver, const Run *run, char *shown) {
  const Species *species = &((const Crowd *)solver)->cloud.species[run->kind];
  Column *in = bin_columns(&run->block->bins[run->kind], run->page, SOLVER_OFFSET);
  Column *out = page_field(shown, fields_find(&species->owner->shown, "pressure")->offset);
  for (int i = run->first; i < run->first + run->count; i++) {
    out[0][i] = in[PRESSURE][i];
    out[1][i] = (real)(species->material->density * greater(in[FULLNESS][i], 1));
  }
}

static void release_block(void *context, void *scratch) {
  (void)context;
  CrowdBlock *own = scratch;
  LIST_FREE(own->rims), LIST_FREE(own->planes), LIST_FREE(own->storage), LIST_FREE(own->list_storage);
}

static Sorted sorted(const Block *block) {
  const CrowdBlock *own = block->scratch;
  return (Sorted){own->starts, own->channels};
}

static void declare_kind(Crowd *crowd, int kind) {
  const Species *species = &crowd->cloud.species[kind];
  const Material *material = species->material;
  const double spacing = crowd->cloud.spacing;
  const bool grain = !material->model->liquid;
  const double skin = (grain ? 0.5 : LIQUID_SKIN) * spacing;
  FieldSet *fields = &crowd->cloud.blocks.kinds[kind].layout.fields;
  crowd->kinds[kind] = (CrowdKind){grain, .feel = feel_of(crowd->world, species->owner->body, skin, skin)};
  crowd->has_grains |= grain, crowd->has_liquid |= !grain;
  fields_add(fields, (Field){"allowance", FIELD_REAL, 1});
  if (grain) {
    fields_add(fields, (Field){"correction", FIELD_REAL, 3});
    fields_add(fields, (Field){"contact_tags", FIELD_REAL, KEPT_CONTACTS});
    fields_add(fields, (Field){"contact_strains", FIELD_REAL, 3 * KEPT_CONTACTS});
  } else {
    fields_add(fields, (Field){"pressure", FIELD_REAL, 1});
    fields_add(fields, (Field){"fullness", FIELD_REAL, 1});
  }
  // The second term is the limit of explicit viscosity.
  const double rate = material->sound_speed / (grain ? GRAIN_COURANT : LIQUID_COURANT) +
                      14 * material->viscosity / (material->density * spacing);
  crowd->substep = lesser(crowd->substep, spacing / rate);
}

static bool check_coupling(const Scene *scene, Error *error) {
  EACH(coupling, scene->coupling) {
    const Body *a = scene_body(scene, coupling->between->first->text),
               *b = scene_body(scene, coupling->between->last->text);
    if (a && b && is_crowd(a) && is_crowd(b))
      return FAIL_AT(error, coupling->between->place,
                     "XPBD's liquids and grains always meet, with their bodies' friction; remove this coupling");
  }
  return true;
}

bool crowd_create(Crowd *crowd, World *world, const XpbdSettings *settings, const Node *settings_node, Error *error) {
  if (isnan(settings->spacing)) return true;
  const Node *spacing = node_find(settings_node, "spacing");
  *crowd = (Crowd){world, settings, SIMD_PICK(crowd_kernels, world->simd), .scale = spline_scale(SUPPORT),
                   .substep = INFINITY};
  Cloud *cloud = &crowd->cloud;
  *cloud = (Cloud){world,
                   &xpbd_solver.schema,
                   settings->spacing,
                   crowd,
                   birth,
                   show,
                   {.block_cost = 100, .scratch_size = sizeof(CrowdBlock), .release_scratch = release_block},
                   .takes = is_crowd};
  if (!check_coupling(world->scene, error) || !cloud_check_faces(world->scene, error) ||
      !neighbours_cut_lattice(cloud, SUPPORT, spacing, error) || !cloud_create(cloud, spacing, error))
    return false;
  crowd->kinds = ARENA_NEW(world->arena, CrowdKind, cloud->blocks.kind_count);
  for (int kind = 0; kind < cloud->blocks.kind_count; kind++) declare_kind(crowd, kind);
  EACH(owner, cloud->bodies) {
    exchange_join(world->exchange, owner->body, (Member){FORM_PARTICLES, cloud->spacing});
    if (crowd->kinds[owner->first_kind].grain) continue;
    fields_add(&owner->shown, (Field){"pressure", FIELD_REAL, 1});
    fields_add(&owner->shown, (Field){"density", FIELD_REAL, 1});
  }
  Timers *timers = &world->comm->timers;
  crowd->phases.sort = timers_phase(timers, "xpbd.sort");
  crowd->phases.halo = timers_phase(timers, "xpbd.halo");
  crowd->phases.search = timers_phase(timers, "xpbd.search");
  crowd->phases.solve = timers_phase(timers, "xpbd.solve");
  crowd->phases.move = timers_phase(timers, "xpbd.advance");
  crowd->phases.migrate = timers_phase(timers, "xpbd.migrate");
  crowd->neighbours = (Neighbours){cloud, sorted, crowd->phases.halo};
  neighbours_prepare(&crowd->neighbours);
  scenery_create(&crowd->scenery, world);
  return cloud_prepare(cloud, error);
}

void crowd_destroy(Crowd *crowd) {
  if (crowd->cloud.bodies.count) cloud_destroy(&crowd->cloud);
  neighbours_destroy(&crowd->neighbours);
  LIST_FREE(crowd->sums);
}

bool crowd_forecast(const Crowd *crowd, const Body *body, Forecast *forecast, Error *error) {
  const double entries = crowd->has_liquid ? 38 : 14;
  const double entry = crowd->has_grains ? 2 * sizeof(uint16_t) + CONTACT_COLUMNS * sizeof(real) : sizeof(uint16_t);
  if (!cloud_forecast(&crowd->cloud, body, forecast, error)) return false;
  forecast->memory_bytes += 1.2 * (CROWD_CHANNELS * sizeof(Quad) + sizeof(Bead) + entries * entry);
  const double iterations = (double)crowd->settings->iterations;
  forecast->substep = crowd->substep / iterations, forecast->substeps = (double)crowd->settings->substeps * iterations;
  return true;
}

bool crowd_start(Crowd *crowd, Error *error) {
  if (!cloud_seed(&crowd->cloud, error)) return false;
  crowd->state.fastest = cloud_fastest(&crowd->cloud);
  return true;
}

void crowd_persist(Crowd *crowd, Archive *archive) {
  cloud_persist(&crowd->cloud, archive);
  archive->values(archive, "xpbd/crowd", FIELD_DOUBLE, &crowd->state, sizeof crowd->state / sizeof(double));
}

void crowd_measure(Crowd *crowd, const Body *body, Row *row) {
  cloud_measure(&crowd->cloud, body, vec3_all(0), row);
  row_add(row, body->is.name, "substeps", crowd->state.substeps);
  row_add(row, body->is.name, "constraint_error", crowd->state.error);
}
