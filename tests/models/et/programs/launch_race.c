// A barrier with a race that only order in time wins. Each shire's hart spins until the count EQUALS the number of
// shires, and the last to arrive clears it a few instructions later. The vendor's firmware starts kernels this way.
#include "check.h"
#include "et/atomic.h"
#include "et/sync.h"

#define SHIRES 32
#define ROUNDS 20

static volatile uint32_t arrived[2][16] __attribute__((aligned(64)));

int main(void) {
  for (uint64_t round = 0; round < ROUNDS; ++round) {
    volatile uint32_t* const count = arrived[round % 2];
    idle_for((et_shire() * 37 + round * 101) % 400);
    const uint32_t before = et_atomic_add_global_32(count, 1);
    while (et_load_global_32(count) != SHIRES) et_fence();
    if (before == SHIRES - 1) {
      __asm__ volatile(".rept 5\n nop\n .endr");
      et_store_global_32(count, 0);
    }
  }
  return 0;
}
