/* Weakly compressible SPH: p = (density c^2 / gamma) (fullness^gamma - 1), and no tension.
 * The fullness is summed, so the volume cannot drift. Density diffusion acts on a correction to that sum. */
#include "solvers/sph/sph.h"

static const double DIFFUSION = 0.1;  // the diffusivity over c spacing
static const double FADING = 0.002;   // the rate at which the correction fades, over c / spacing
static const real DAMPER = (real)0.5; // pressure looks this many steps ahead, which damps sound and nothing else

static double bulk_modulus(const Material *material) { return material->density * square(material->sound_speed); }

double wcsph_excess(const Sph *sph, int kind, double pressure) {
  const double gamma = sph->settings->gamma;
  return expm1(log1p(gamma * pressure / bulk_modulus(material_of(sph, kind))) / gamma);
}

void wcsph_weigh(Sph *sph, Block *block) {
  SphBlock *own = block->scratch;
  real *strain = sph->more.items;
  for (int i = 0; i < own->count; i++) strain[i] = own->slots[i].excess;
  sph->kernels->tait((real)sph->settings->gamma, strain, own->count);
  for (int i = 0; i < own->count; i++) {
    Slot *slot = &own->slots[i];
    const real modulus = (real)bulk_modulus(material_of(sph, slot->kind)), pressure = modulus * strain[i];
    const real fullness = 1 + positive_part(slot->excess);
    own->channels[PLACE][i][3] = slot->pressure =
        positive_part(pressure + DAMPER * modulus * slot->stride) / (fullness * fullness);
    own->channels[DIAGONAL][i][3] = slot->pressure;
    own->channels[MOTION][i][3] = slot->excess > SURFACE_EXCESS ? pressure : NO_DIFFUSION;
  }
}

static void advance_block(Sph *sph, Block *block, Pairs *pairs, void *context) {
  (void)context;
  const SphBlock *own = block->scratch;
  const int kinds = sph->cloud.blocks.kind_count;
  real kept[kinds], per_pressure[kinds];
  for (int kind = 0; kind < kinds; kind++) {
    const double crossings = material_of(sph, kind)->sound_speed * sph->world->dt / sph->cloud.spacing;
    kept[kind] = (real)(1 - FADING * crossings);
    per_pressure[kind] = (real)(2 * DIFFUSION * crossings / bulk_modulus(material_of(sph, kind)));
  }
  sph_accelerate(sph, block, pairs);
  for (int i = 0; i < own->count; i++) {
    const Slot *slot = &own->slots[i];
    real *correction = stored(slot, CORRECTION);
    *correction = kept[slot->kind] * *correction + per_pressure[slot->kind] * sph->sums.items[i][3];
  }
  walls_drag(sph, block, sph->sums.items);
  sph_move(sph, block, sph->sums.items);
}

void wcsph_advance(Sph *sph) { cells_pass(sph, FORCE_CHANNELS, sph->phases.forces, advance_block, NULL); }
