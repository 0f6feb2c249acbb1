// The argument block of the matmul kernel, which computes C = A x B in fp32.
#pragma once

#include "firmware/abi/types.h"

enum MatmulConstant { kMatmulTile = 16 };

/// The matrices are dense, row-major and 64-byte aligned. Each dimension is a positive multiple of kMatmulTile.
/// The kernel returns -1 otherwise. Every element of C is a chain of fused multiply-adds in the order of k.
struct MatmulArguments {
  uint64_t a;  ///< device address of m x k floats
  uint64_t b;  ///< device address of k x n floats
  uint64_t c;  ///< device address of m x n floats
  uint64_t m;
  uint64_t n;
  uint64_t k;
};
