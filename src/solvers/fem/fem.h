/* The parts of the finite element solver, for each other; docs/fem.md gives the method.
 * Each body is a Solid with a system of its own. Arrays over nodes have room for ghosts, but forces are complete only
 * on a rank's own nodes. Calls that take a Solid are collective, unless noted. */
#pragma once

#include "decomp/petsc_session.h"
#include "decomp/tet_mesh.h"
#include "meshed/meshing.h"
#include "solvers/solver.h"

#include <petscsnes.h>

typedef enum { BACKWARD_EULER, NEWMARK, EXPLICIT, STATIC } Integrator;
typedef enum { AUTOMATIC, BLOCK_JACOBI, MULTIGRID, FACTORED } Preconditioner;

typedef struct {
  int integrator, preconditioner;
  int64_t order;
  double tolerance;
} FemSettings;

/* The part of a body that a pin, load or region names. */
typedef struct {
  const Shape *inside;
  double slack;
  const MeshGroup *group;
  bool *nodes, *elements; // of the group, by id
} Selection;

/* Elements of one material, which kernels take together. Spare lanes repeat an element, with no volume. */
typedef struct {
  const Material *material;
  int count, element[WIDE_LANES];
} Batch;

typedef struct {
  WideTensor inverse; // of the map from the element's coordinates
  double4 volume;
} GaussPoints;

typedef struct {
  double4 direction[3], activation;
} Fibers;

typedef struct {
  int node, by[3]; // for each axis: the pin, or the number of pins plus a face of symmetry, or -1
  Vec3 target, velocity;
} Hold;

typedef struct {
  int node;
  double weight;
} Share;

typedef struct {
  Indices faces;      // as 4 element + face, under a traction or a pressure
  LIST(Share) shares; // of a total force or torque; they sum to 1 over the ranks
} Loaded;

/* A node near a wall or an obstacle, which it meets as a plane. */
typedef struct {
  int node, account;
  Vec3 normal, origin; // at the displacement `origin` the node is on the plane, and has not slipped
  double friction;
  double limit;         // of the force of friction; frozen during a Newton solve
  bool bonded;          // it may not leave
  Vec3 slip, direction; // at the last Newton step: the slip, and an estimate of friction's force over its limit
} Contact;
typedef LIST(Contact) Contacts;

/* The Hessian, in 3 x 3 blocks that are stored by columns. */
typedef struct {
  Mat mat;
  int *slots;             // for each element and pair of its nodes: the block, or -1 in a ghost's row
  int *diagonal;          // for each own node
  int inner;              // the first `inner` blocks have their columns on this rank
  PetscScalar *values[2]; // of those and of the others, during assembly
} Hessian;

static inline PetscScalar *hessian_block(const Hessian *hessian, int slot) {
  return slot < hessian->inner ? hessian->values[0] + 9L * slot : hessian->values[1] + 9L * (slot - hessian->inner);
}

/* The energy that a step minimises, and the norm of its gradient; with the sizes against which to judge them. */
typedef struct {
  double energy, contact_energy, energy_rounding;
  double residual, scale, residual_rounding;
} Balance;

typedef struct {
  SNES snes;
  KSP ksp;
  Vec solution, gradient, trial, step;
  Mat frozen;            // the copy of the Hessian from which the preconditioner was built, if it needs one
  Mat retired;           // the copy before, which SNES still looks at until the next solve
  Preconditioner method; // in use
  bool given, given_tolerance, given_budget; // PETSc's options set the preconditioner; these limits
  bool stale, fresh;                         // the preconditioner is due to be built again; was built for this Hessian
  bool projected, cautious;                  // this Hessian; the next
  bool multigrid_fails;
  int mending_fails;       // in the present solve
  int jacobi_needs;        // more than this many iterations
  double best_rate, waste; // of multigrid: iterations for each digit when fresh; those spent beyond that since
  double enough, goal;     // residuals at which the present solve ends: early, and either way
} Newton;

/* Loads at the end of a round, and by how much they miss those that were frozen in it; or a difference of such. */
typedef struct {
  Vec3 *load, *miss;
} Mix;

enum { MOST_MIXES = 12 };
typedef struct {
  Mix mixes[MOST_MIXES]; // `count` differences, then the last round
  int count;
  bool has_last;
} Following;

typedef struct Solid Solid;

/* One pass over the elements. */
typedef struct {
  bool passive;             // in: without activation or damping
  bool projected;           // in: to a positive semi-definite tangent
  bool measures;            // in: find `stiffening`
  double energy, magnitude; // out, for this rank: the magnitude of the terms decides the energy's rounding
  double stiffening;        // out: the largest ratio of a modulus to that at rest
} Sweep;

typedef struct {
  void (*forces)(const Solid *solid, Sweep *sweep, Vec3 *gradient);
  void (*stiffness)(const Solid *solid, Sweep *sweep);
  void (*stress)(const Solid *solid, double (*stress)[6], double *weight); // both summed over a node's elements
} FemKernels;
SIMD_DECLARE(FemKernels, fem_kernels);

typedef struct {
  World *world;
  const FemSettings *settings;
  const FemKernels *kernels;
  struct {
    int forces, assemble, linear, contact;
  } phases;
  ITEMS(Solid) solids;
} Fem;

struct Solid {
  const Fem *fem;
  World *world;
  const Body *body;
  const Meshing *own;
  Arena arena;
  double stable_step, step_limit; // of the explicit integrator, at rest
  int *pin_accounts;
  Touch walls[FACES], *obstacles;

  TetMesh mesh;
  double spacing; // the mean distance between nodes
  LIST(Batch) batches;
  GaussPoints *gauss;             // by batch, then point
  Fibers *fibers;                 // likewise; NULL without muscle
  Vec3 slopes[4][TET_MOST_NODES]; // of the shape functions at the Gauss points
  double *element_mass;
  double *mass, *damper, *stiffness; // of each node: lumped, that times the damping, and about its diagonal entry
  bool consistent;                   // the mass matrix is not lumped
  Indices faces, surface;            // the boundary: as 4 element + face, and as own nodes
  LIST(Face) skin;                   // that boundary in flat triangles, for other bodies to meet
  Member *member;
  unsigned char *held; // a bit for each axis
  LIST(Hold) holds;
  bool pinned; // on any rank
  Loaded *loads;

  /* The state. `force` is all but that of contact and pins, for Newmark and the explicit integrator; `pressed` and
   * `grip` are a node's normal force and elastic slip. */
  Vec3 *displacement, *velocity, *force, *grip;
  double *pressed;
  struct {
    double iterations, linear_iterations, stiffening;
  } last;

  /* The step, or the part of it, in hand: the velocity at its end is rate (displacement - anchor). */
  double time, dt, rate;
  Vec3 *before, *anchor, *carried, *external, *internal, *gradient, *scratch;
  Vec3 *kicked; // with a consistent mass: the impulses of other bodies that are still to be applied
  Contacts contacts, proposed;
  bool touching; // on any rank
  Hessian hessian;
  Newton newton;
  Following following;
  Balance balance;

  double (*stress)[6]; // for output
  int *cells, cell_count;
};

#define EACH_OWNED(node, solid) for (int node = 0; (node) < (solid)->mesh.owned; (node)++)
#define EACH_LOCAL(node, solid) for (int node = 0; (node) < (solid)->mesh.count; (node)++)

static inline Integrator integrator_of(const Solid *solid) { return (Integrator)solid->fem->settings->integrator; }
static inline Vec3 position_of(const Solid *solid, int node) {
  return add(solid->mesh.rest[node], solid->displacement[node]);
}
static inline Vec3 free_part(const Solid *solid, int node, Vec3 vector) {
  AXES(axis)
    if (solid->held[node] >> axis & 1) vector.at[axis] = 0;
  return vector;
}
static inline int enter_phase(const Solid *solid, int phase) {
  petsc_charge_messages(&solid->world->comm->timers);
  return timers_switch(&solid->world->comm->timers, phase);
}
static inline double modulus_of(const Material *material) { return greater(material->lambda, 0) + 2 * material->mu; }
/* Kahan's sum, whose rounding does not grow with the number of terms. */
static inline void accumulate(double *sum, double *lost, double term) {
  const double corrected = term - *lost, next = *sum + corrected;
  *lost = (next - *sum) - corrected;
  *sum = next;
}
/* A static run raises what does not depend on time itself in proportion to it. */
static inline double ramp(const Solid *solid, unsigned uses, double time) {
  return integrator_of(solid) == STATIC && !(uses & USES_TIME) ? time / solid->world->scene->time.end : 1;
}

extern const SolverType fem_solver;

/* keys.c; not collective */
extern const Key fem_settings_keys[];
bool fem_finish_settings(Reader *reader, Node *node, void *value);
bool fem_finish_body(Reader *reader, Node *node, Body *body);
bool fem_check_scene(const Scene *scene, Error *error);

/* selection.c; none is collective. */
bool selections_check(const Body *body, Error *error);
bool selection_is_empty(const Named *part, const char *what, Error *error); // reports that; returns false
Selection selection_open(const Body *body, const Shape *inside, const char *group, int least_dimension);
void selection_close(Selection *selection);
bool selects_place(const Selection *selection, Vec3 place); // of one by a shape
bool selects_face(const Selection *selection, const TetMesh *mesh, int face);
bool selects_node(const Selection *selection, const TetMesh *mesh, int node);
bool selects_element(const Selection *selection, const TetMesh *mesh, int element); // by its centre

/* solid.c */
bool solid_build(Solid *solid, Error *error);
void solid_destroy(Solid *solid);
void solid_total(const Solid *solid, double *values, int count);                     // over the ranks, in place
void solid_gather(const Solid *solid, int element, bool displaced, Vec3 *positions); // not collective
void solid_activate(Solid *solid, double time);                                      // not collective
void solid_anchor_to_velocity(Solid *solid); // for the viscous stress between steps; not collective
void solid_credit(const Solid *solid, int account, int node, Vec3 impulse); // not collective
Vec3 solid_worst_place(const Solid *solid, const Vec3 *values);             // where they are largest, or not finite

/* mass.c; none is collective. */
double lumped_share(int nodes, int node);
/* Adds M (inertia + damping rate of damping) values to `out`. */
void mass_apply(const Solid *solid, double inertia, double damping, const Vec3 *values, Vec3 *out);
void mass_assemble(const Solid *solid, double inertia, double damping);

/* pins.c */
bool pins_find(Solid *solid, Error *error);
/* Sets each hold's target and velocity at the end of the step in hand, and returns whether any has to move. */
bool pins_aim(Solid *solid);
void pins_start(Solid *solid); // gives held nodes their first velocity; not collective
void pins_impose(const Solid *solid, Vec3 *values, bool velocity);      // not collective
void pins_credit(const Solid *solid, const Vec3 *values, double scale); // as impulses; not collective

/* loads.c */
bool loads_find(Solid *solid, Error *error);
bool loads_follow(const Solid *solid);                     // whether any depends on the displacement; not collective
void loads_evaluate(Solid *solid, double time, Vec3 *out); // with gravity and force fields; uses `gradient`

/* following.c */
bool following_update(Solid *solid, int round); // returns whether it changed `external`; uses `gradient`

/* contact.c */
void contacts_begin(Solid *solid);
/* Takes planes and normal forces from the present displacement, unless that changes the forces by less than the
 * share `tolerance`. Returns whether it did. */
bool contacts_update(Solid *solid, double tolerance);
void contacts_find(const Solid *solid, Contacts *found); // not collective; nor are those below
/* friction.c */
double contact_stiffness(const Solid *solid, int node);
bool contact_touches(const Solid *solid, const Contact *contact);
void contact_set_limit(const Solid *solid, Contact *contact, double normal_force);
double contact_normal_force(const Solid *solid, const Contact *contact);
double contact_energy(const Solid *solid, const Contact *contact, Vec3 *gradient);
void contacts_assemble(Solid *solid);
void contacts_finish(Solid *solid, double duration);

/* coupling.c; only the last is collective. */
void skin_find(Solid *solid);
void skin_publish(Solid *solid);
void skin_receive(void *solver, const Kick *kicks, size_t count);

/* hessian.c */
void hessian_create(Solid *solid);
void hessian_assemble(Solid *solid, bool projected, bool constrained);

/* linear.c */
bool linear_create(Solid *solid, Error *error);
/* Assembles the Hessian, and readies the preconditioner and the tolerance for one solve. */
void linear_prepare(Solid *solid);
/* After that solve: tries again while it has failed. Returns whether `step` leads downhill. */
bool linear_review(Solid *solid, Vec gradient, Vec step);

/* newton.c */
bool newton_create(Solid *solid, Error *error);
void newton_destroy(Solid *solid);
void newton_evaluate(Solid *solid);        // `internal`, `gradient` and `balance`, at the displacement
bool newton_converged(const Solid *solid); // not collective
/* Until it has converged, or has reduced the residual by that factor. Returns NULL, or why it failed. */
const char *newton_solve(Solid *solid, double reduction);
void newton_follow_pins(Solid *solid); // moves the held nodes to their targets, and the others as a linear solid would

/* implicit.c, explicit.c and support.c */
void solid_find_force(Solid *solid, double time, Sweep *sweep);
bool implicit_step(Solid *solid, Error *error);
bool explicit_step(Solid *solid, Error *error);
void explicit_find_limits(Solid *solid);                    // not collective
bool support_is_possible(const Solid *solid, Error *error); // not collective
bool support_holds(const Solid *solid, Error *error);

/* output.c */
void solid_measure(Solid *solid, Row *row);
bool solid_check_probes(Solid *solid, Error *error);
void solid_probe(Solid *solid, const Probe *probe, Row *row);
View solid_view(Solid *solid); // not collective
