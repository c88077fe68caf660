/* A material is a pointwise law. It knows no mesh and no rank.
 * Each model is one file in this folder, built for every SIMD level, and a line in models.c. */
#pragma once

#include "base/cpu.h"
#include "base/fields.h"
#include "scene/keys.h"

typedef struct Material Material;

/* Up to PAGE material points. Symmetric tensors are xx, yy, zz, xy, yz, xz; others are stored row by row. */
typedef struct {
  int count;
  real dt;
  Column *velocity_gradient; // in: 9
  Column *activation;        // in: for an active model
  Column *state;             // in and out: the model's fields, one after another; all zeros is the rest state
  Column *stress;            // out: 6, Kirchhoff's
  Column *volume_change;     // out: J - 1
  Column *energy;            // out, unless NULL: stored per volume at rest
} MaterialPoints;

/* For implicit solvers: four points side by side, in double precision. */
enum { WIDE_LANES = 4 };
typedef double double4 SHARED_VECTOR(WIDE_LANES * sizeof(double));
typedef struct {
  double4 at[3][3];
} WideTensor;

typedef struct {
  WideTensor gradient;          // in: of the displacement, F - I
  double4 fiber[3], activation; // in: for an active model
  bool wants_tangent;           // in
  double4 energy;               // out: per volume at rest; not finite where the law does not hold
  WideTensor stress;            // out: the energy's derivative by F
  WideTensor tangent[3][3];     // out: tangent[i][j] is the derivative of stress.at[i][j]
} ElasticPoints;

typedef struct {
  const char *name, *help;
  const Key *keys;
  size_t size; // of the model's own struct, which begins with Material
  bool (*finish)(Reader *reader, Node *node, Material *material);
  const Field *state; // of reals; ends with an entry without a name
  /* Deforms the points by I + dt velocity_gradient and finds their stress.
   * Returns the largest modulus for pressure waves among them. */
  real (*update)(const Material *material, const MaterialPoints *points);
  bool liquid; // slips on obstacles; a state, if it has one, begins with J - 1
  void (*respond)(const Material *material, ElasticPoints *points); // of a model that has an energy
  bool small_strain; // it does not tell the shape at rest from the present one
} MaterialModel;

struct Material {
  const MaterialModel *model;
  Node *node;
  double density, young, poisson, viscosity, sound_speed, surface_tension, damping, stiffness_damping;
  double mu, lambda;
  VectorFormula fiber; // a model that has it keeps the state `fiber`
  Formula activation;
};

typedef struct {
  const MaterialModel *const *all; // ends with NULL
} MaterialModels;
SIMD_DECLARE(MaterialModels, material_models);

#define DENSITY_KEY KEY(Material, density, number, "mass per volume", .unit = "kg/m³", .required = true, POSITIVE)
#define DAMPING_KEY \
  KEY(Material, damping, number, "the rate at which velocity decays", .unit = "1/s", .fallback = "0", NOT_NEGATIVE)
#define ELASTIC_KEYS \
  DENSITY_KEY, KEY(Material, young, number, "Young's modulus", .unit = "Pa", .required = true, POSITIVE), \
      KEY(Material, poisson, number, "Poisson's ratio", .required = true, .range = "(-1, 0.5)"), DAMPING_KEY, \
      KEY(Material, stiffness_damping, number, "adds this time the elastic stress rate", .unit = "s", .fallback = "0", \
          NOT_NEGATIVE)
