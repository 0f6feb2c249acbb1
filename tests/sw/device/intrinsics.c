// Tries each intrinsic on every hart of one shire. A failed check prints its line and fails the run.
#include "et/kernel.h"

#define CHECK(condition)                                     \
  do {                                                       \
    if (!(condition)) {                                      \
      et_printf("hart %lu: line %d\n", et_hart(), __LINE__); \
      return false;                                          \
    }                                                        \
  } while (0)
#define LINE __attribute__((aligned(ET_CACHE_LINE)))

static bool try_atomics_and_barrier(void) {
  static LINE uint64_t sum[8];
  static LINE uint32_t largest[16];
  et_atomic_add_local_64(sum, et_hart());
  et_atomic_maxu_global_32(largest, et_hart());
  et_shire_barrier(3);
  CHECK(et_load_local_64(sum) == 63 * 64 / 2 && et_load_global_32(largest) == 63);
  et_shire_barrier(3);
  if (et_hart() != 0) return true;
  CHECK(et_compare_swap_global_32(largest, 62, 1) == 63 && et_compare_swap_global_32(largest, 63, ~0U) == 63);
  CHECK(et_compare_swap_global_32(largest, ~0U, 9) == ~0U && et_load_global_32(largest) == 9);
  return true;
}

static bool try_handover(void) {
  static LINE uint64_t message[20 * 8];
  if (et_hart() == 2) {
    for (int i = 0; i < 20 * 8; ++i) message[i] = i + 1;
    et_flush(message, sizeof message, kEtL2);
    et_credit_send(ET_OWN_SHIRE, 1, 1, 1 << 4);
  } else if (et_hart() == 9) {
    et_credit_take(1);
    CHECK(et_credits(1) == 0);
    et_evict(message, sizeof message, kEtL2);
    et_prefetch(message, sizeof message, kEtL2);
    et_wait(kEtPrefetch0);
    CHECK(message[0] == 1 && message[20 * 8 - 1] == 20 * 8);
  }
  return true;
}

static bool try_packed(void) {
  const union EtVector a = {.f = {1, 2, 3, 4, 5, 6, 7, 8}};
  const union EtVector b = et_fmadd_ps(a, a, et_exp2_ps(a));
  CHECK(b.f[0] == 3 && b.f[7] == 320 && et_float_to_int(b).i[3] == 32);
  et_set_lanes(0x0F);
  const union EtVector c = et_sub_ps(b, a);
  et_set_lanes(0xFF);
  CHECK(c.f[3] == 28 && c.f[4] == b.f[4]);
  return true;
}

/// Minions 0 and 1 each square the same int8 matrix, and minion 0 adds the results and converts them to floats.
static bool try_tensor(void) {
  static const LINE int8_t kMatrix[16][64] = {[0] = {-2, 3}, [1] = {0, 5}};
  static LINE float result[16][16];
  static LINE int8_t copy[64];
  if (et_hart() != 0 && et_hart() != 2) return true;
  et_tensor_load(0, kMatrix, 64, 16, kEtTensorLoad0, 0);
  et_tensor_load(16, kMatrix, 64, 4, kEtTensorLoad1, ET_LOAD_INTERLEAVE_8);
  et_wait(kEtTensorLoad0);
  et_wait(kEtTensorLoad1);
  et_tensor_multiply(0, 16, 4, 16,
                     ET_MULTIPLY_INT8 | ET_MULTIPLY_B_AT_LINE(16) | ET_MULTIPLY_FIRST_PASS | ET_MULTIPLY_TO_REGISTERS);
  et_tensor_transfer(kEtTreeReduce, 0, 0, 32, kEtIntAdd);
  et_wait(kEtTensorReduce);
  if (et_hart() != 0) return true;
  et_tensor_quantize(16, 16, 0, kEtIntToFloat);
  et_tensor_store(result, 64, 16);
  et_wait(kEtTensorStore);
  et_tensor_store_lines(1, copy, 64, 1);
  et_wait(kEtTensorStore);
  et_tensor_drain_stores();
  et_evict(result, sizeof result, kEtL3);
  et_evict(copy, sizeof copy, kEtL3);
  CHECK(et_tensor_errors() == 0 && result[0][0] == 8 && result[0][1] == 18 && result[1][1] == 50 && copy[1] == 5);
  return true;
}

int main(void) {
  if (!(try_atomics_and_barrier() && try_handover() && try_packed() && try_tensor())) return 1;
  if (et_hart() == 0) et_printf("%s %.2f\n", "passed", 1.5F);
  return 0;
}
