/* The instruction sets that the kernels are compiled for. All give the same bits. */
#ifndef COMMON_SIMD_LEVEL_H
#define COMMON_SIMD_LEVEL_H

/* SIMD_SCALAR is the architecture's baseline: SSE2, or NEON. */
enum simd_level { SIMD_SCALAR, SIMD_AVX2, SIMD_AVX512, SIMD_COUNT };

enum simd_level simd_widest(void);
const char *simd_name(enum simd_level level);
bool simd_from_name(const char *name, enum simd_level *out);

#endif
