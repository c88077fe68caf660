/* FEM's set-up and table of functions. */
#include "solvers/fem/fem.h"

#include "base/hash.h"

#include <string.h>

static bool check_within_walls(const Solid *solid, Error *error) {
  const Bounds domain = solid->world->scene->domain.bounds, bounds = solid->own->source.bounds;
  for (int face = 0; face < FACES; face++) {
    const int axis = face / 2;
    const double beyond =
        face % 2 ? bounds.max.at[axis] - domain.max.at[axis] : domain.min.at[axis] - bounds.min.at[axis];
    if (solid->walls[face].enabled && beyond > 1e-5 * bounds_radius(bounds))
      return FAIL_AT(
          error, solid->body->shape->place,
          "%s reaches %g m beyond the wall %s, and a mesh is not clipped; move or scale it, or enlarge the domain",
          solid->body->is.name, beyond, face_names[face]);
  }
  return true;
}

static bool connect_body(Fem *fem, const Body *body, Error *error) {
  World *world = fem->world;
  const Scene *scene = world->scene;
  const bool is_static = fem->settings->integrator == STATIC;
  EACH(other, fem->solids)
    if (is_static && touch_of_bodies(scene, body, other->body).enabled)
      log_warning(world->log, body->is.node->key_place,
                  "%s and %s are not coupled in a static run, and exert no force on each other", other->body->is.name,
                  body->is.name);
  Solid *solid = &fem->solids.items[fem->solids.count++];
  *solid = (Solid){fem, world, body, body->own, .stable_step = INFINITY, .step_limit = INFINITY};
  solid->member = exchange_join(world->exchange, body,
                                (Member){is_static ? FORM_NONE : FORM_VOLUME, .own_kind = true, .itself = true});
  for (int face = 0; face < FACES; face++) solid->walls[face] = touch_of_wall(scene, body, face);
  solid->obstacles = ARENA_NEW(world->arena, Touch, scene->obstacles.count);
  for (size_t i = 0; i < scene->obstacles.count; i++)
    solid->obstacles[i] = touch_of_obstacle(scene, body, &scene->obstacles.items[i]);
  int *account = solid->pin_accounts = ARENA_NEW(world->arena, int, body->pins.count);
  EACH(pin, body->pins)
    *account++ =
        ledger_open(&world->ledger, text_format(world->arena, "%s.%s", body->is.name, pin->is.name), vec3_all(0));
  if (fem->settings->integrator == EXPLICIT) explicit_find_limits(solid);
  return check_within_walls(solid, error) && selections_check(body, error) &&
         (fem->settings->integrator != STATIC || support_is_possible(solid, error));
}

static void *create(World *world, const void *settings, const Node *settings_node, Error *error) {
  (void)settings_node;
  Timers *timers = &world->comm->timers;
  Fem *fem = ARENA_NEW(world->arena, Fem, 1);
  *fem = (Fem){world, settings, SIMD_PICK(fem_kernels, world->simd)};
  fem->phases.forces = timers_phase(timers, "fem.forces");
  fem->phases.assemble = timers_phase(timers, "fem.assemble");
  fem->phases.linear = timers_phase(timers, "fem.linear");
  fem->phases.contact = timers_phase(timers, "fem.contact");
  fem->solids.items = ARENA_NEW(world->arena, Solid, world->scene->bodies.count);
  if (!fem_check_scene(world->scene, error)) return NULL;
  EACH(body, world->scene->bodies)
    if (body->solver == &fem_solver.schema && !connect_body(fem, body, error)) return NULL;
  return fem;
}

static void destroy(void *solver) {
  EACH(solid, ((Fem *)solver)->solids) solid_destroy(solid);
}

static Solid *solid_of(void *solver, const Body *body) {
  Solid *solid = ((Fem *)solver)->solids.items;
  while (solid->body != body) solid++;
  return solid;
}

static bool forecast(void *solver, const Body *body, Forecast *result, Error *error) {
  (void)error;
  const FemSettings *settings = ((Fem *)solver)->settings;
  const Meshing *own = body->own;
  int64_t count = own->source.node_count;
  if (own->whole) {
    bool *used = NEW(bool, count);
    count = 0;
    EACH(node, own->whole->elements) count += !used[*node], used[*node] = true;
    release(used);
  }
  const double matrices = settings->integrator == EXPLICIT ? 0 : settings->preconditioner == BLOCK_JACOBI ? 1800 : 5500;
  *result = (Forecast){count, "nodes", .exact = true, .memory_bytes = 1700 + matrices * (double)settings->order,
                       .checkpoint_bytes = 13 * sizeof(double)};
  return true;
}

static bool set_in_motion(Solid *solid, Error *error) {
  const Body *body = solid->body;
  Vec3 *moment = solid->scratch;
  double sums[4] = {0};
  memset(moment, 0, (size_t)solid->mesh.count * sizeof *moment);
  mass_apply(solid, 1, 0, solid->mesh.rest, moment);
  EACH_OWNED(node, solid) {
    AXES(i) sums[i] += moment[node].at[i];
    sums[3] += solid->mass[node];
  }
  solid_total(solid, sums, 4);
  const Vec3 center = times(1 / sums[3], vec3(sums[0], sums[1], sums[2]));
  EACH_LOCAL(node, solid) {
    const Vec3 rest = solid->mesh.rest[node];
    solid->velocity[node] =
        add(formula_vector(&body->velocity, rest, 0), cross(body->angular_velocity, sub(rest, center)));
    if (!vec3_finite(solid->velocity[node]))
      error_at(error, place_of(body->is.node, "velocity"),
               "the velocity of %s is not finite at (%g, %g, %g); correct its formulas", body->is.name, rest.x, rest.y,
               rest.z);
  }
  if (!comm_agree(solid->world->comm, error)) return false;
  pins_start(solid);
  solid_anchor_to_velocity(solid);
  if (integrator_of(solid) == NEWMARK || integrator_of(solid) == EXPLICIT) solid_find_force(solid, 0, &(Sweep){0});
  return true;
}

static bool start(void *solver, Error *error) {
  EACH(solid, ((Fem *)solver)->solids)
    if (!solid_build(solid, error) || !solid_check_probes(solid, error) || !set_in_motion(solid, error)) return false;
  return true;
}

/* Another release of Gmsh may mesh the same shape differently. */
static void check_same_mesh(const Solid *solid, Archive *archive, const char *name) {
  const VolumeMesh *whole = solid->own->whole;
  const int64_t present = whole ? (int64_t)hash_bytes(whole->elements.items, whole->elements.count * sizeof(int)) : 0;
  int64_t stored = present;
  archive->values(archive, name, FIELD_INT64, &stored, 1);
  if (stored != present)
    error_at(archive->error, solid->body->shape->place,
             "the mesh of %s is not that of the checkpoint; resume with the same Gmsh", solid->body->is.name);
}

static void persist(void *solver, Archive *archive) {
  static Field fields[] = {{"displacement", FIELD_DOUBLE, 3},
                           {"velocity", FIELD_DOUBLE, 3},
                           {"force", FIELD_DOUBLE, 3},
                           {"grip", FIELD_DOUBLE, 3},
                           {"pressed", FIELD_DOUBLE, 1}};
  Arena arena = {0};
  EACH(solid, ((Fem *)solver)->solids) {
    const char *name = solid->body->is.name;
    check_same_mesh(solid, archive, text_format(&arena, "fem/%s/mesh", name));
    if (failed(archive->error) || (!solid->mesh.comm && !solid_build(solid, archive->error))) break;
    tet_mesh_persist(&solid->mesh, archive, text_format(&arena, "fem/%s/nodes", name),
                     &(FieldSet){fields, COUNT_OF(fields)},
                     (void *[]){solid->displacement, solid->velocity, solid->force, solid->grip, solid->pressed});
    archive->values(archive, text_format(&arena, "fem/%s/last_step", name), FIELD_DOUBLE, &solid->last,
                    sizeof solid->last / sizeof(double));
  }
  arena_free(&arena);
}

static double stable_step(const void *solver) {
  double step = INFINITY;
  EACH(solid, ((const Fem *)solver)->solids)
    step = lesser(step, solid->stable_step / sqrt(greater(solid->last.stiffening, 1)));
  return step;
}

static double step_limit(const void *solver) {
  double limit = INFINITY;
  EACH(solid, ((const Fem *)solver)->solids) limit = lesser(limit, solid->step_limit);
  return limit;
}

static bool step(void *solver, Error *error) {
  EACH(solid, ((Fem *)solver)->solids)
    if (!(integrator_of(solid) == EXPLICIT ? explicit_step : implicit_step)(solid, error)) return false;
  return true;
}

static void publish(void *solver) {
  EACH(solid, ((Fem *)solver)->solids) skin_publish(solid);
}

static void measure(void *solver, const Body *body, Row *row) { solid_measure(solid_of(solver, body), row); }
static void probe(void *solver, const Probe *which, Row *row) {
  solid_probe(solid_of(solver, which->body), which, row);
}
static View view(void *solver, const Body *body) { return solid_view(solid_of(solver, body)); }

static double imbalance(void *solver) {
  const Fem *fem = solver;
  int64_t elements = 0;
  EACH(solid, fem->solids) elements += solid->mesh.element_count;
  double most = (double)elements;
  comm_max(fem->world->comm, &most, 1);
  return most * fem->world->comm->size / greater((double)comm_total(fem->world->comm, elements), 1);
}

const SolverType fem_solver = {
    .schema = {.name = "fem",
               .help = "Finite elements on tetrahedra, for elastic solids from muscle to steel",
               .settings = fem_settings_keys,
               .settings_size = sizeof(FemSettings),
               .finish_settings = fem_finish_settings,
               .own_models = OWN_MODELS_ELASTIC,
               .body_keys = (const Key[]){MESHING_KEYS(0), {0}},
               .body_size = sizeof(Meshing),
               .finish_body = fem_finish_body,
               .models = (const char *const[]){"linear", "corotated", "st_venant", "neo_hookean", "stable_neo_hookean",
                                               "muscle", NULL},
               .takes_groups = true,
               .couples_to_itself = true},
    .create = create,
    .destroy = destroy,
    .forecast = forecast,
    .start = start,
    .persist = persist,
    .stable_step = stable_step,
    .step_limit = step_limit,
    .step = step,
    .publish = publish,
    .receive = skin_receive,
    .measure = measure,
    .probe = probe,
    .view = view,
    .imbalance = imbalance,
};
