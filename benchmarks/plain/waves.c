// Scalar floats: a damped wave on a grid. A minion has no float divide, so there is none.
#include "benchmarks/plain.h"

enum { kSide = 200, kSteps = 600 };
static float height[kSide][kSide];
static float speed[kSide][kSide];

uint64_t run(void) {
  uint64_t seed = 4;
  for (int y = 1; y < kSide - 1; ++y) {
    for (int x = 1; x < kSide - 1; ++x) height[y][x] = (float)(next_random(&seed) % 1000) * 0.001F;
  }
  float peak = 0;
  for (int step = 0; step < kSteps; ++step) {
    for (int y = 1; y < kSide - 1; ++y) {
      for (int x = 1; x < kSide - 1; ++x) {
        const float around = height[y - 1][x] + height[y + 1][x] + height[y][x - 1] + height[y][x + 1];
        speed[y][x] = 0.999F * speed[y][x] + 0.2F * (around - 4 * height[y][x]);
      }
    }
    for (int y = 1; y < kSide - 1; ++y) {
      for (int x = 1; x < kSide - 1; ++x) {
        height[y][x] += speed[y][x];
        if (height[y][x] > peak) peak = height[y][x];
      }
    }
  }
  return (uint64_t)(uint32_t)(peak * 1e6F) << 32 | (uint32_t)(int32_t)(height[77][99] * 1e6F);
}
