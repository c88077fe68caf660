/* Which rank owns a piece: that of the block that holds its centre. */
#include "solvers/rigid/rigid.h"

#include <string.h>

void rigid_lay_lattice(Rigid *rigid) {
  const Scene *scene = rigid->world->scene;
  const Mould *commonest = rigid->moulds.items;
  EACH(mould, rigid->moulds)
    if (mould->count > commonest->count || (mould->count == commonest->count && mould->reach < commonest->reach))
      commonest = mould;
  rigid->width = 2.2 * commonest->reach;
  Lattice *lattice = &rigid->lattice;
  lattice->origin = scene->domain.bounds.min;
  AXES(axis) {
    const double length = bounds_size(scene->domain.bounds).at[axis];
    lattice->cells[axis] = (int)clamp(ceil(length / commonest->reach), 1, LATTICE_MOST_CELLS);
    lattice->cell.at[axis] = length / lattice->cells[axis];
    lattice->periodic[axis] = scene_is_periodic(scene, axis);
  }
  lattice_finish(lattice);
}

int by_home(const void *a, const void *b) {
  const Home *p = a, *q = b;
  return p->key != q->key ? COMPARE(p->key, q->key) : COMPARE(p->id, q->id);
}

int by_partners(const void *a, const void *b) {
  const int64_t *p = a, *q = b;
  int i = 0;
  while (i < 3 && p[i] == q[i]) i++;
  return COMPARE(p[i], q[i]);
}

static void sort_unless_sorted(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
  for (size_t i = 1; i < count; i++)
    if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
      sort(items, count, size, compare);
      return;
    }
}

/* Sends the items that live elsewhere, and returns how many are left. */
static size_t send_away(Rigid *rigid, void *items, size_t count, size_t size) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const Home *home = (const Home *)((char *)items + i * size);
    const int owner = partition_owner(&rigid->partition, home->key);
    if (owner != rigid->world->comm->rank) buffer_append(post_to(&rigid->post, owner), home, size);
    else if (kept++ != i) memcpy((char *)items + (kept - 1) * size, home, size);
  }
  post_deliver(&rigid->post);
  return kept;
}

static void migrate(Rigid *rigid) {
  if (rigid->world->comm->size > 1) {
    rigid->pieces.count = send_away(rigid, rigid->pieces.items, rigid->pieces.count, sizeof(Piece));
    EACH(peer, rigid->post.peers) RECEIVED(piece, Piece, peer) LIST_ADD(rigid->pieces, *piece);
    rigid->memories.count = send_away(rigid, rigid->memories.items, rigid->memories.count, sizeof(Memory));
    EACH(peer, rigid->post.peers) RECEIVED(memory, Memory, peer) LIST_ADD(rigid->memories, *memory);
  }
  sort_unless_sorted(rigid->pieces.items, rigid->pieces.count, sizeof(Piece), by_home);
  sort_unless_sorted(rigid->memories.items, rigid->memories.count, sizeof(Memory), by_partners);
  rigid->owned = rigid->pieces.count;
}

void rigid_rehome(Rigid *rigid, bool balance) {
  const int outer = rigid_phase(rigid, rigid->phases.migrate);
  migrate(rigid);
  if (balance && rigid->world->comm->size > 1) {
    Weights weights = {0};
    EACH(piece, rigid->pieces) {
      if (!weights.count || weights.items[weights.count - 1].key != piece->home.key)
        LIST_ADD(weights, (Weight){piece->home.key});
      weights.items[weights.count - 1].cost++;
    }
    partition_balance(&rigid->partition, rigid->world->comm, &weights);
    LIST_FREE(weights);
    migrate(rigid);
    post_clear(&rigid->post);
  }
  rigid_phase(rigid, outer);
}

int64_t rigid_key(const Rigid *rigid, Vec3 point) {
  int at[3];
  lattice_locate(&rigid->lattice, point, at, &(Vec3){0});
  return hilbert_key(at, rigid->lattice.levels);
}

void rigid_deal(Rigid *rigid) {
  EACH(piece, rigid->pieces) piece->home.key = rigid_key(rigid, piece->position);
  if (rigid->world->comm->size > 1) {
    // Cuts from a sample of the keys, so that no rank has to take all pieces first.
    enum { DRAWS = 16 };
    Comm *comm = rigid->world->comm;
    Buffer drawn = {0};
    LIST_SORT(rigid->pieces, by_home);
    for (size_t i = 0; rigid->pieces.count && i < DRAWS; i++)
      buffer_append(&drawn, &rigid->pieces.items[(2 * i + 1) * rigid->pieces.count / DRAWS / 2].home, sizeof(Home));
    comm_concatenate(comm, &drawn);
    const int64_t count = (int64_t)(drawn.count / sizeof(Home));
    sort(drawn.items, (size_t)count, sizeof(Home), by_home);
    for (int rank = 1; count && rank < comm->size; rank++)
      rigid->partition.cuts[rank] = ((const Home *)drawn.items)[comm_share(comm, count, rank)].key;
    LIST_FREE(drawn);
  }
  rigid_rehome(rigid, true);
}
