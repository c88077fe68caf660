/* A thin vector type, as wide as the instruction set that the file is compiled for.
 * Arithmetic operators and comparisons work lane by lane; nothing is fused unless vfma says so. */
#pragma once

#include "base/cpu.h"
#include "base/real.h"

#include <math.h>

#ifdef PANTA_DOUBLE
#if defined(__AVX512F__)
#define LANES 8
#define X86(name) _mm512_##name##_pd
#else
#define LANES 4
#ifdef __AVX2__
#define X86(name) _mm256_##name##_pd
#endif
#endif
#elif defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name##_ps
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name##_ps
#else
#define LANES 4
#ifdef __x86_64__
#define X86(name) _mm_##name##_ps
#endif
#endif

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef real vreal __attribute__((vector_size(LANES * sizeof(real))));
typedef real_bits vint __attribute__((vector_size(LANES * sizeof(real)))); // also a mask of 0 or -1
typedef real vreal_unaligned __attribute__((vector_size(LANES * sizeof(real)), aligned(sizeof(real))));

#define KERNEL static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define REPEAT(index, count) UNROLLED for (int index = 0; (index) < (count); (index)++)
/* Steps through the first `count` entries of a page's columns; the last vector runs into the padding. */
#define VECTORS(index, count) for (int index = 0; (index) < (count); (index) += LANES)
#define AT(column, index) (*(vreal *)&(column)[index])

/* Lists the lanes, four at a time, by a pattern over the first lane `q` of each four. */
#if LANES == 4
#define BY_QUADS(pattern) pattern(0)
#elif LANES == 8
#define BY_QUADS(pattern) pattern(0), pattern(4)
#else
#define BY_QUADS(pattern) pattern(0), pattern(4), pattern(8), pattern(12)
#endif

#ifdef __clang__
#define SHUFFLE(a, b, pattern) __builtin_shufflevector(a, b, BY_QUADS(pattern))
#else
#define SHUFFLE(a, b, pattern) __builtin_shuffle(a, b, (vint){BY_QUADS(pattern)})
#endif

KERNEL vreal vsplat(real value) { return value - (vreal){0}; }
KERNEL vreal vselect(vint mask, vreal yes, vreal no) { return (vreal)((mask & (vint)yes) | (~mask & (vint)no)); }
KERNEL vreal vkeep(vint mask, vreal a) { return (vreal)(mask & (vint)a); }
KERNEL vreal vabs(vreal a) { return vkeep(~(vint)vsplat((real)-0.0), a); }
KERNEL vreal vwith_sign(vreal magnitude, vreal sign) {
  return (vreal)((vint)magnitude | ((vint)sign & (vint)vsplat((real)-0.0)));
}
KERNEL vint vtruncate(vreal a) { return __builtin_convertvector(a, vint); }
KERNEL vreal vconvert(vint a) { return __builtin_convertvector(a, vreal); }

#define LANE_NUMBERS(q) (q), (q) + 1, (q) + 2, (q) + 3
KERNEL vint vfirst(int count) { return (vint){BY_QUADS(LANE_NUMBERS)} < count; }

#ifdef X86
KERNEL vreal vmin(vreal a, vreal b) { return X86(min)(a, b); }
KERNEL vreal vmax(vreal a, vreal b) { return X86(max)(a, b); }
KERNEL vreal vsqrt(vreal a) { return X86(sqrt)(a); }
#else
KERNEL vreal vmin(vreal a, vreal b) { return vselect(a < b, a, b); }
KERNEL vreal vmax(vreal a, vreal b) { return vselect(a > b, a, b); }
KERNEL vreal vsqrt(vreal a) {
  REPEAT(lane, LANES) a[lane] = (real)sqrt(a[lane]);
  return a;
}
#endif

/* A bit for each lane. */
KERNEL unsigned vbits(vint mask) {
#ifdef __AVX512F__
  return LANES == 16 ? _mm512_movepi32_mask((__m512i)mask) : _mm512_movepi64_mask((__m512i)mask);
#elif defined(X86)
  return (unsigned)X86(movemask)((vreal)mask);
#else
  unsigned bits = 0;
  REPEAT(lane, LANES) bits |= (unsigned)mask[lane] & 1U << lane;
  return bits;
#endif
}
KERNEL bool vany(vint mask) { return vbits(mask) != 0; }

/* a b + c, in one rounding where the instruction set has it. */
#if defined(__FMA__) && defined(X86)
KERNEL vreal vfma(vreal a, vreal b, vreal c) { return X86(fmadd)(a, b, c); }
#elif defined(__aarch64__) && !defined(PANTA_DOUBLE)
KERNEL vreal vfma(vreal a, vreal b, vreal c) { return vfmaq_f32(c, a, b); }
#else
KERNEL vreal vfma(vreal a, vreal b, vreal c) { return a * b + c; }
#endif

KERNEL vreal vclamp(vreal a, real low, real high) { return vmin(vmax(a, vsplat(low)), vsplat(high)); }
KERNEL vreal vdot(vreal a0, vreal b0, vreal a1, vreal b1, vreal a2, vreal b2) {
  return vfma(a2, b2, vfma(a1, b1, a0 * b0));
}
KERNEL real vlargest(vreal a) {
  real largest = a[0];
  REPEAT(lane, LANES) largest = a[lane] > largest ? a[lane] : largest;
  return largest;
}

/* A vector is also LANES / 4 quads side by side. */
#define WEAVE_LOW(q) (q), (q) + LANES, (q) + 1, (q) + LANES + 1
#define WEAVE_HIGH(q) (q) + 2, (q) + LANES + 2, (q) + 3, (q) + LANES + 3
#define PAIRS_LOW(q) (q), (q) + 1, (q) + LANES, (q) + LANES + 1
#define PAIRS_HIGH(q) (q) + 2, (q) + 3, (q) + LANES + 2, (q) + LANES + 3

/* Transposes each 4 x 4 square: lane p of the four inputs becomes quad p / 4 of output p % 4, and back. */
KERNEL void vtranspose(vreal a, vreal b, vreal c, vreal d, vreal out[4]) {
  vreal ab_low = SHUFFLE(a, b, WEAVE_LOW), ab_high = SHUFFLE(a, b, WEAVE_HIGH);
  vreal cd_low = SHUFFLE(c, d, WEAVE_LOW), cd_high = SHUFFLE(c, d, WEAVE_HIGH);
  out[0] = SHUFFLE(ab_low, cd_low, PAIRS_LOW);
  out[1] = SHUFFLE(ab_low, cd_low, PAIRS_HIGH);
  out[2] = SHUFFLE(ab_high, cd_high, PAIRS_LOW);
  out[3] = SHUFFLE(ab_high, cd_high, PAIRS_HIGH);
}

#define SPREAD_0(q) (q), (q), (q), (q)
#define SPREAD_1(q) SPREAD_0((q) + 1)
#define SPREAD_2(q) SPREAD_0((q) + 2)
#define SPREAD_3(q) SPREAD_0((q) + 3)

/* Fills each quad with its own lane `lane`, which must be a constant. */
KERNEL vreal vspread(vreal a, int lane) {
  if (lane < 2) return lane == 0 ? SHUFFLE(a, a, SPREAD_0) : SHUFFLE(a, a, SPREAD_1);
  return lane == 2 ? SHUFFLE(a, a, SPREAD_2) : SHUFFLE(a, a, SPREAD_3);
}

/* Loads quad q from from[q][offset]. */
KERNEL vreal vload_quads(const Quad *const from[LANES / 4], int offset) {
#if LANES == 4
  return from[0][offset];
#elif defined(PANTA_DOUBLE)
  return _mm512_insertf64x4(_mm512_castpd256_pd512(from[0][offset]), from[1][offset], 1);
#elif LANES == 8
  return _mm256_set_m128(from[1][offset], from[0][offset]);
#else
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_set_m128(from[1][offset], from[0][offset])),
                            _mm256_set_m128(from[3][offset], from[2][offset]), 1);
#endif
}

KERNEL vreal vrepeat(const Quad *quad) {
#if LANES == 8 && !defined(PANTA_DOUBLE)
  return _mm256_broadcast_ps(quad);
#else
  return vload_quads((const Quad *const[]){quad, quad, quad, quad}, 0);
#endif
}
