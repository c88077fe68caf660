/* Pieces are lent to the ranks around them, which hand back what their contacts have done. */
#include "solvers/rigid/rigid.h"

typedef struct {
  Piece piece;
  int64_t index;
} Loan;

static void lend_to(Rigid *rigid, int rank, int index) {
  if (rank == rigid->world->comm->rank) return;
  Buffer *out = post_to(&rigid->post, rank);
  if (out->count && ((const Loan *)(out->items + out->count))[-1].index == index) return;
  buffer_append(out, &(Loan){rigid->pieces.items[index], index}, sizeof(Loan));
}

static void lend_around(Rigid *rigid, int index, double range) {
  enum { MOST_BLOCKS = 512 };
  const Lattice *lattice = &rigid->lattice;
  const Vec3 center = rigid->pieces.items[index].position;
  int low[3], high[3], count[3];
  lattice_locate(lattice, sub(center, vec3_all(range)), low, &(Vec3){0});
  lattice_locate(lattice, add(center, vec3_all(range)), high, &(Vec3){0});
  AXES(axis) {
    const int blocks = lattice->blocks[axis];
    const bool around =
        lattice->periodic[axis] && 2 * range / lattice->cell.at[axis] >= lattice->cells[axis] - BLOCK_CELLS;
    count[axis] = around ? blocks : (high[axis] - low[axis] + blocks) % blocks + 1;
  }
  if ((double)count[0] * count[1] * count[2] > MOST_BLOCKS) {
    for (int rank = 0; rank < rigid->partition.ranks; rank++) lend_to(rigid, rank, index);
    return;
  }
  for (int i = 0; i < count[0] * count[1] * count[2]; i++) {
    int at[3] = {i % count[0], i / count[0] % count[1], i / count[0] / count[1]};
    AXES(axis) at[axis] = (low[axis] + at[axis]) % lattice->blocks[axis];
    lend_to(rigid, partition_owner(&rigid->partition, hilbert_key(at, lattice->levels)), index);
  }
}

static Dealings *dealings_with(Rigid *rigid, const Peer *peer) {
  while (rigid->dealings.count < rigid->post.peers.count) LIST_ADD(rigid->dealings, (Dealings){0});
  return &rigid->dealings.items[peer - rigid->post.peers.items];
}

static void exchange(Rigid *rigid) {
  post_begin(&rigid->post);
  post_end(&rigid->post);
}

static void find_ghosts(Rigid *rigid) {
  const Comm *comm = rigid->world->comm;
  rigid->stances.count = 0;
  for (int i = 0; i < (int)rigid->owned; i++) {
    const double range = mould_of(rigid, &rigid->pieces.items[i])->range;
    if (comm->size > 1 && range > 0) lend_around(rigid, i, 1.000001 * (range + rigid->margin));
    LIST_ADD(rigid->stances, (Stance){.rank = comm->rank, .index = i, .share = -1});
  }
  if (comm->size > 1) post_deliver(&rigid->post);
  EACH(peer, rigid->post.peers) RECEIVED(loan, Loan, peer) {
      LIST_ADD(rigid->pieces, loan->piece);
      LIST_ADD(rigid->stances, (Stance){.rank = peer->rank, .index = (int)loan->index, .share = -1});
    }
}

/* Only the ghosts that have shares still matter. */
static void refresh_ghosts(Rigid *rigid) {
  EACH(peer, rigid->post.peers)
    EACH(index, dealings_with(rigid, peer)->split)
      buffer_append(&peer->out, &rigid->pieces.items[*index], sizeof(Piece));
  exchange(rigid);
  EACH(peer, rigid->post.peers) {
    const int *share = dealings_with(rigid, peer)->borrowed.items;
    RECEIVED(piece, Piece, peer) rigid->pieces.items[rigid->shares.items[*share++].piece] = *piece;
  }
}

void rigid_lend(Rigid *rigid, Half half) {
  const int outer = rigid_phase(rigid, rigid->phases.halo);
  if (half == LEAVING) find_ghosts(rigid);
  else refresh_ghosts(rigid);
  rigid_phase(rigid, rigid->phases.move);
  for (size_t i = 0; i < rigid->pieces.count; i++) {
    const Piece *piece = &rigid->pieces.items[i];
    Stance *stance = &rigid->stances.items[i];
    stance->pose = piece_pose(mould_of(rigid, piece), piece);
    stance->inverse_inertia = piece_inverse_inertia(mould_of(rigid, piece), &stance->pose.rotation);
  }
  rigid_phase(rigid, outer);
}

static void make_shares(Rigid *rigid) {
  rigid->shares.count = 0;
  int first_share = 0;
  for (int i = 0; i < (int)rigid->pairs.count; i++) {
    Pair *pair = &rigid->pairs.items[i];
    if (i && pair[-1].home.key != pair->home.key) first_share = (int)rigid->shares.count;
    pair->shares[1] = -1;
    for (int side = 0; side < 2 && pair->pieces[side] >= 0; side++) {
      Stance *stance = &rigid->stances.items[pair->pieces[side]];
      if (stance->share < first_share) {
        stance->share = (int)rigid->shares.count;
        stance->shares++;
        LIST_ADD(rigid->shares, (Share){.piece = pair->pieces[side]});
      }
      pair->shares[side] = stance->share;
    }
  }
}

void rigid_split(Rigid *rigid) {
  const int outer = rigid_phase(rigid, rigid->phases.halo);
  make_shares(rigid);
  EACH(dealings, rigid->dealings) dealings->borrowed.count = dealings->split.count = 0;
  EACH(share, rigid->shares) {
    if ((size_t)share->piece < rigid->owned) continue;
    const Stance *stance = &rigid->stances.items[share->piece];
    Peer *peer = post_find(&rigid->post, stance->rank);
    buffer_append(&peer->out, &(int64_t){stance->index}, sizeof(int64_t));
    LIST_ADD(dealings_with(rigid, peer)->borrowed, (int)(share - rigid->shares.items));
  }
  exchange(rigid);
  EACH(peer, rigid->post.peers) RECEIVED(index, int64_t, peer) {
      LIST_ADD(dealings_with(rigid, peer)->split, (int)*index);
      rigid->stances.items[*index].shares++;
    }
  EACH(peer, rigid->post.peers)
    EACH(index, dealings_with(rigid, peer)->split)
      buffer_append(&peer->out, &(int64_t){rigid->stances.items[*index].shares}, sizeof(int64_t));
  exchange(rigid);
  rigid->divided.count = 0;
  EACH(share, rigid->shares) {
    share->split = rigid->stances.items[share->piece].shares;
    if ((size_t)share->piece < rigid->owned && share->split > 1)
      LIST_ADD(rigid->divided, (int)(share - rigid->shares.items));
  }
  EACH(peer, rigid->post.peers) {
    const int *share = dealings_with(rigid, peer)->borrowed.items;
    RECEIVED(split, int64_t, peer) rigid->shares.items[*share++].split = (int)*split;
  }
  rigid_phase(rigid, outer);
}

static void add_share(Stance *stance, Screw velocity) {
  stance->mean = stance->shares == 1 ? velocity : screw_add(stance->mean, 1.0 / stance->shares, velocity);
}

static void add_peers(Rigid *rigid, bool lower) {
  EACH(peer, rigid->post.peers) {
    if ((peer->rank < rigid->world->comm->rank) != lower) continue;
    const int *index = dealings_with(rigid, peer)->split.items;
    RECEIVED(velocity, Screw, peer) add_share(&rigid->stances.items[*index++], *velocity);
  }
}

/* Ranks own runs of the curve, so adding in the order of the ranks is adding in the order of the blocks. */
void rigid_average(Rigid *rigid) {
  const int outer = rigid_phase(rigid, rigid->phases.halo);
  Stance *stances = rigid->stances.items;
  EACH(peer, rigid->post.peers)
    EACH(share, dealings_with(rigid, peer)->borrowed)
      buffer_append(&peer->out, &rigid->shares.items[*share].velocity, sizeof(Screw));
  exchange(rigid);
  Share *shares = rigid->shares.items;
  EACH(share, rigid->divided) stances[shares[*share].piece].mean = (Screw){0};
  EACH(dealings, rigid->dealings)
    EACH(index, dealings->split) stances[*index].mean = (Screw){0};
  add_peers(rigid, true);
  EACH(share, rigid->divided) add_share(&stances[shares[*share].piece], shares[*share].velocity);
  add_peers(rigid, false);
  EACH(peer, rigid->post.peers)
    EACH(index, dealings_with(rigid, peer)->split) buffer_append(&peer->out, &stances[*index].mean, sizeof(Screw));
  exchange(rigid);
  EACH(share, rigid->divided) shares[*share].velocity = stances[shares[*share].piece].mean;
  EACH(peer, rigid->post.peers) {
    const int *share = dealings_with(rigid, peer)->borrowed.items;
    RECEIVED(velocity, Screw, peer) rigid->shares.items[*share++].velocity = *velocity;
  }
  rigid_phase(rigid, outer);
}
