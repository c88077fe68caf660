/* The set-up and checkpoints of rigid bodies, and their side of the exchange. */
#include "solvers/rigid/rigid.h"

#include <string.h>

static const int64_t MOST_PIECES_PER_RANK = 20000000; // for 32-bit indices of their equations

static void destroy(void *solver) {
  Rigid *rigid = solver;
  EACH(mould, rigid->moulds) {
    skeleton_free(&mould->skeleton);
    EACH(burden, mould->burdens) LIST_FREE(burden->patches);
  }
  EACH(fixture, rigid->fixtures) skeleton_free(&fixture->skeleton);
  EACH(dealings, rigid->dealings) LIST_FREE(dealings->borrowed), LIST_FREE(dealings->split);
  partition_destroy(&rigid->partition);
  post_clear(&rigid->post);
  void *const lists[] = {rigid->pieces.items, rigid->memories.items, rigid->dealings.items, rigid->stances.items,
                         rigid->pairs.items,  rigid->contacts.items, rigid->former.items,   rigid->equations.items,
                         rigid->shares.items, rigid->bearings.items, rigid->spots.items,    rigid->heads.items,
                         rigid->chain.items,  rigid->cells.items,    rigid->divided.items,  rigid->viewed.pieces.items};
  for (int i = 0; i < COUNT_OF(lists); i++) release(lists[i]);
}

/* The first step is chosen from up to a few thousand copies, alike on all ranks. */
static void gauge_start(Rigid *rigid, const Mould *mould) {
  for (int64_t copy = mould->count - 1; copy >= 0; copy -= mould->count / 4096 + 1) {
    const Piece piece = mould_cast(rigid, mould, copy);
    rigid_gauge(rigid, &piece, 0, &rigid->gauges);
  }
}

static void *create(World *world, const void *settings, const Node *settings_node, Error *error) {
  (void)settings_node;
  if (!rigid_check_scene(world->scene, error)) return NULL;
  Rigid *rigid = ARENA_NEW(world->arena, Rigid, 1);
  Timers *timers = &world->comm->timers;
  *rigid = (Rigid){world, *(const RigidSettings *)settings, .post = {world->comm}};
  rigid->phases.move = timers_phase(timers, "rigid.move");
  rigid->phases.detect = timers_phase(timers, "rigid.detect");
  rigid->phases.solve = timers_phase(timers, "rigid.solve");
  rigid->phases.halo = timers_phase(timers, "rigid.halo");
  rigid->phases.migrate = timers_phase(timers, "rigid.migrate");
  partition_create(&rigid->partition, world->comm->size);
  rigid->moulds.items = ARENA_NEW(world->arena, Mould, world->scene->bodies.count);
  int64_t ids = 0;
  EACH(body, world->scene->bodies) {
    if (body->solver != &rigid_solver.schema) continue;
    Mould *mould = &rigid->moulds.items[rigid->moulds.count++];
    if (!mould_create(mould, world, body, error)) return destroy(rigid), NULL;
    mould->first_id = ids;
    ids += mould->count;
    gauge_start(rigid, mould);
    const Vec3 extent = bounds_size(surface_bounds(body->shape->outline));
    exchange_join(world->exchange, body,
                  (Member){FORM_SOLID, lesser(mould->size, lesser(extent.x, lesser(extent.y, extent.z)))});
  }
  rigid_agree_terms(rigid);
  rigid_lay_lattice(rigid);
  return rigid;
}

static bool forecast(void *solver, const Body *body, Forecast *result, Error *error) {
  const Mould *mould = rigid_mould(solver, body);
  // In a pile each piece sees to about three pairs, which touch at one point if they are round and else at three.
  const double contacts = mould->skeleton.corners.count > 2 ? 3 : 1;
  const double pair = sizeof(Pair) + sizeof(Memory) + contacts * (2 * sizeof(Contact) + sizeof(Bearing));
  *result = (Forecast){mould->count,
                       mould->count == 1 ? "solid" : "solids",
                       .exact = true,
                       .memory_bytes = sizeof(Piece) + sizeof(Stance) + 2 * sizeof(Share) + 3 * pair,
                       .checkpoint_bytes = sizeof(Piece) + 3 * sizeof(Memory),
                       .points_each = (double)mould->shown->vertices.count};
  (void)error;
  return true;
}

static bool check_count(const Rigid *rigid, Error *error) {
  const Mould *last = &rigid->moulds.items[rigid->moulds.count - 1];
  return (last->first_id + last->count) / rigid->world->comm->size <= MOST_PIECES_PER_RANK ||
         FAIL_AT(error, last->body->is.node->key_place,
                 "there are over %lld rigid bodies for each rank; use more ranks", (long long)MOST_PIECES_PER_RANK);
}

static bool start(void *solver, Error *error) {
  Rigid *rigid = solver;
  Comm *comm = rigid->world->comm;
  if (!check_count(rigid, error)) return false;
  EACH(mould, rigid->moulds)
    for (int64_t copy = comm_share(comm, mould->count, comm->rank);
         copy < comm_share(comm, mould->count, comm->rank + 1); copy++) {
      const Piece piece = mould_cast(rigid, mould, copy);
      if (!vec3_finite(piece.velocity.linear))
        error_at(error, place_of(mould->body->is.node, "velocity"),
                 "the velocity of %s is not finite at (%g, %g, %g); correct its formulas", mould->body->is.name,
                 piece.position.x, piece.position.y, piece.position.z);
      LIST_ADD(rigid->pieces, piece);
      rigid_gauge(rigid, &piece, 0, &rigid->gauges);
    }
  if (!comm_agree(comm, error)) return false;
  comm_max(comm, (double *)&rigid->gauges, sizeof(Gauges) / sizeof(double));
  rigid_deal(rigid);
  return true;
}

/* A table whose rows are structs. */
typedef struct {
  char *items;
  bool loading;
} Records;

static void transfer_records(Table *table, int64_t first, int64_t count, void *const *columns) {
  const Records *records = table->source;
  EACH(field, *table->fields) {
    char *column = columns[field - table->fields->items];
    for (int64_t i = 0; column && i < count; i++, column += field_size(field)) {
      char *member = records->items + (first + i) * table->fields->record_size + field->offset;
      memcpy(records->loading ? member : column, records->loading ? column : member, field_size(field));
    }
  }
}

#define MEMBER(name, Struct, member, type) \
  { name, type, sizeof((Struct){0}.member) / 8, .offset = offsetof(Struct, member) }

static size_t rows_here(const Rigid *rigid, Archive *archive, const char *name, size_t count) {
  if (!archive->loading) return count;
  const Comm *comm = rigid->world->comm;
  const int64_t rows = archive->length(archive, name);
  return (size_t)(comm_share(comm, rows, comm->rank + 1) - comm_share(comm, rows, comm->rank));
}

static void persist_records(Archive *archive, const char *name, FieldSet fields, void *items, size_t count) {
  archive->table(archive, name,
                 &(Table){&fields, (int64_t)count, transfer_records, &(Records){items, archive->loading}});
}

static void persist(void *solver, Archive *archive) {
  static Field pieces[] = {MEMBER("home", Piece, home, FIELD_INT64),
                           MEMBER("body", Piece, mould, FIELD_INT64),
                           MEMBER("position", Piece, position, FIELD_DOUBLE),
                           MEMBER("orientation", Piece, orientation, FIELD_DOUBLE),
                           MEMBER("angular_momentum", Piece, angular_momentum, FIELD_DOUBLE),
                           MEMBER("velocity", Piece, velocity, FIELD_DOUBLE),
                           MEMBER("published", Piece, published, FIELD_DOUBLE)};
  static Field memories[] = {MEMBER("home", Memory, home, FIELD_INT64), MEMBER("other", Memory, other, FIELD_INT64),
                             MEMBER("way", Memory, way, FIELD_INT64), MEMBER("count", Memory, count, FIELD_INT64),
                             MEMBER("marks", Memory, marks, FIELD_DOUBLE)};
  Rigid *rigid = solver;
  rigid->pieces.count = rows_here(rigid, archive, "rigid/pieces", rigid->owned);
  rigid->memories.count = rows_here(rigid, archive, "rigid/contacts", rigid->memories.count);
  LIST_RESERVE(rigid->pieces, rigid->pieces.count);
  LIST_RESERVE(rigid->memories, rigid->memories.count);
  persist_records(archive, "rigid/pieces", (FieldSet){pieces, COUNT_OF(pieces), .record_size = sizeof(Piece)},
                  rigid->pieces.items, rigid->pieces.count);
  persist_records(archive, "rigid/contacts", (FieldSet){memories, COUNT_OF(memories), .record_size = sizeof(Memory)},
                  rigid->memories.items, rigid->memories.count);
  int64_t removed[rigid->moulds.count];
  for (size_t i = 0; i < rigid->moulds.count; i++) removed[i] = rigid->moulds.items[i].removed;
  archive->values(archive, "rigid/removed", FIELD_INT64, removed, rigid->moulds.count);
  for (size_t i = 0; i < rigid->moulds.count; i++) rigid->moulds.items[i].removed = removed[i];
  archive->values(archive, "rigid/gauges", FIELD_DOUBLE, &rigid->gauges, sizeof(Gauges) / sizeof(double));
  archive->values(archive, "rigid/sweeps", FIELD_INT64, &rigid->sweeps, 1);
  if (archive->loading && !failed(archive->error) && check_count(rigid, archive->error)) rigid_deal(rigid);
}

static Displaced displace(const Mould *mould, Piece *piece, const Pose *pose) {
  const Mat3 *turn = &pose->rotation, inertia = moments_inertia(&mould->volume);
  const Screw before = piece->published;
  piece->published =
      (Screw){point_velocity(piece->velocity, mat3_apply(turn, sub(mould->volume.center, mould->center))),
              mat3_apply(turn, mat3_apply(&inertia, mat3_apply_transposed(turn, piece->velocity.angular)))};
  return (Displaced){mould->volume.volume,
                     pose_apply(pose, mould->volume.center),
                     {before.linear, piece->published.linear},
                     {before.angular, piece->published.angular}};
}

static void publish(void *solver) {
  Rigid *rigid = solver;
  Exchange *exchange = rigid->world->exchange;
  EACH_OWNED(piece, rigid) {
    const Mould *mould = mould_of(rigid, piece);
    if (!exchange_meets_any(exchange, mould->body)) continue;
    const Vec3 center = scene_wrap(rigid->world->scene, piece->position);
    const Pose pose = {quaternion_matrix(piece->orientation), mould->center, sub(center, mould->center)};
    exchange_add_solid(exchange, mould->body,
                       &(SharedSolid){piece->home.id - mould->first_id, pose, center, piece->velocity.linear,
                                      piece->velocity.angular, mould->mass, mould->lock & 7,
                                      piece_inverse_inertia(mould, &pose.rotation), displace(mould, piece, &pose)},
                       (Address){piece});
  }
}

/* What merely bears a piece's weight is spread over the round, as the weight is. Given at once, it would lift the
 * piece a little in every round. */
static void receive(void *solver, const Kick *kicks, size_t count) {
  const Rigid *rigid = solver;
  const Vec3 gravity = rigid->world->scene->gravity, up = unit(times(-1, gravity));
  const double dt = rigid->world->dt;
  EACH_OWNED(piece, rigid) piece->support = vec3_all(0);
  for (const Kick *kick = kicks; kick != kicks + count; kick++) {
    Piece *piece = kick->address.holder;
    const Mould *mould = mould_of(rigid, piece);
    piece->support = times(clamp(dot(kick->impulse, up) / dt, 0, mould->mass * norm(gravity)), up);
    piece_push(mould, piece, (Screw){add_times(kick->impulse, -dt, piece->support), kick->moment});
  }
}

static double stable_step(const void *solver) { return rigid_stable_step(solver); }
static double step_limit(const void *solver) { return (void)solver, INFINITY; }
static bool step(void *solver, Error *error) { return rigid_step(solver, error); }
static void measure(void *solver, const Body *body, Row *row) { rigid_measure(solver, rigid_mould(solver, body), row); }
static void probe(void *solver, const Probe *which, Row *row) { rigid_probe(solver, which, row); }
static View view(void *solver, const Body *body) { return rigid_view(solver, rigid_mould(solver, body)); }

static double imbalance(void *solver) {
  const Rigid *rigid = solver;
  Comm *comm = rigid->world->comm;
  double most = (double)rigid->owned;
  const double total = (double)comm_total(comm, (int64_t)rigid->owned);
  comm_max(comm, &most, 1);
  return total > 0 ? most * comm->size / total : 1;
}

const SolverType rigid_solver = {
    .schema = {.name = "rigid",
               .help = "Rigid bodies of any solid shape, with contact and joints",
               .settings = rigid_settings_keys,
               .settings_size = sizeof(RigidSettings),
               .body_keys = rigid_body_keys,
               .body_size = sizeof(RigidKeys),
               .finish_body = rigid_finish_body,
               .models = (const char *const[]){"rigid", NULL},
               .refused = "pins",
               .takes_joints = true},
    .create = create,
    .destroy = destroy,
    .forecast = forecast,
    .start = start,
    .persist = persist,
    .stable_step = stable_step,
    .step_limit = step_limit,
    .step = step,
    .publish = publish,
    .receive = receive,
    .measure = measure,
    .probe = probe,
    .view = view,
    .imbalance = imbalance,
};
