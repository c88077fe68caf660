/* The transfers of MLS-MPM with APIC and quadratic B-splines (Hu et al. 2018), a page of particles at a time. */
#pragma once

#include "particles/cloud.h"
#include "solvers/mpm/tiles.h"

/* After the cloud's fields come the affine matrix C, which is also the velocity gradient, and the material's state. */
enum { AFFINE_OFFSET = SOLVER_OFFSET, STATE_OFFSET = AFFINE_OFFSET + 9 * sizeof(real) };

/* The last of a body's shown fields, as columns. */
enum { PRESSURE, DENSITY, STRESS, VON_MISES = STRESS + 6, PLASTIC_STRAIN, SHOWN_COLUMNS };

typedef struct {
  char *page;
  int count;
  const char *next; // is fetched meanwhile; may be NULL
  size_t page_bytes;
  const uint32_t *behind; // for each particle, a bit for each of its 27 nodes that is in layer 1; may be NULL
} PageWork;

typedef struct {
  Quad *momentum[2], *shape[2]; // by layer; the shape is optional
  real mass;                    // relative to the solver's unit
  real kept;                    // of the velocity, after damping
  real cell;
  real stress_scale; // 4 dt / (density cell)
} Scatter;

typedef struct {
  const Quad *velocity[2]; // by layer; for a liquid the fourth number is how full the node is
  real cells_per_speed;    // dt / cell
  real affine_scale;       // 4 / cell
  real low[3], high[3];    // the walls
  real relaxation;         // of a liquid's volume, per shear rate; 0 for a solid
} Gather;

typedef struct {
  /* stress += 2 shear D + bulk tr(D) I, with D the symmetric part of the page's C. */
  void (*add_viscosity)(const PageWork *work, real shear, real bulk, Column *stress);
  void (*scatter)(const Scatter *scatter, const PageWork *work, Column *stress, Box *box);
  /* A bit for each of a column's values that, times `sign`, lies below the limit. */
  uint64_t (*below)(const real *column, real sign, real limit);
  /* momentum -> velocity + kick, wherever there is mass. */
  void (*divide)(Quad *nodes, const Box *box, const real kick[3]);
  /* Moves the particles. Returns the largest squared speed, or infinity if any is not finite. */
  real (*gather)(const Gather *gather, const PageWork *work);
  /* Fills the shown columns up to VON_MISES from Kirchhoff's stress and J - 1. */
  void (*show)(const PageWork *work, real density, Column *stress, Column *volume_change, Column *shown);
} MpmKernels;
SIMD_DECLARE(MpmKernels, mpm_kernels);
