// Tensor commands that wait for another minion, and commands that no sensible program gives.
// Runs on two minions. The letter at OPEN_MEMORY chooses the scene.
#include "../../et/programs/check.h"
#include "et/atomic.h"
#include "et/sync.h"
#include "et/tensor.h"

#define ESR_COOPERATIVE_MODE 0x140340290
#define COOPERATIVE_TENB_LOAD (ET_LOAD_COOPERATIVE | UINT64_C(1) << 52)
#define MEMORY_FAULT (1 << 7)
#define TWO 0x40000000
#define THREE 0x40400000
#define SIX 0x40C00000

#define SET_F0(word) __asm__ volatile("fbcx.ps f0, %0" : : "r"((uint64_t)(word)) : "f0")

static uint32_t twos[16] __attribute__((aligned(64))) = {TWO};
static uint32_t late[16] __attribute__((aligned(64)));

static uint64_t f0(void) {
  uint64_t word = 0;
  __asm__ volatile("fmvz.x.ps %0, f0, 0" : "=r"(word));
  return word;
}

static void let_the_other_go(void) { et_credit_send(ET_OWN_SHIRE, 0, 0, 2); }

/// The sender starts only once the receiver has gone past its commands, and f0 is read with no wait.
static void receive_first(uint64_t minion) {
  SET_F0(minion + 1);
  if (minion == 0) {
    et_tensor_transfer(kEtReceive, 1, 0, 1, kEtIntAdd);
    et_tensor_quantize(1, 4, 0, kEtIntToFloat);
    let_the_other_go();
    CHECK_EQUAL(f0(), THREE);
  } else {
    et_credit_take(0);
    et_tensor_transfer(kEtSend, 0, 0, 1, kEtMove);
    et_wait(kEtTensorReduce);
  }
}

/// B is written only after the first minion has issued both its load and its multiply.
static void late_team_member(uint64_t minion) {
  OWN_REGISTER(ESR_COOPERATIVE_MODE) = 1;
  et_tensor_set_team(0, 1, 3);
  et_tensor_load(0, twos, 64, 1, kEtTensorLoad0, 0);
  et_wait(kEtTensorLoad0);
  if (minion == 1) {
    et_credit_take(0);
    et_store_global_32(late, THREE);
  }
  et_tensor_load(0, late, 64, 1, kEtTensorLoad0, COOPERATIVE_TENB_LOAD);
  et_tensor_multiply(0, 1, 1, 4, ET_MULTIPLY_FIRST_PASS | ET_MULTIPLY_B_STREAMED);
  if (minion == 0) let_the_other_go();
  CHECK_EQUAL(f0(), SIX);
}

static void faulting_store(void) {
  et_tensor_store((void*)0x200000000, 64, 1);
  et_wait(kEtTensorStore);
  CHECK_EQUAL(et_tensor_errors(), MEMORY_FAULT);
}

static void reserved_fields(void) {
  SET_F0(3);
  et_tensor_quantize(1, 4, 0, kEtIntToFloat << 20 | 0xBCDEF);
  CHECK_EQUAL(f0(), THREE);

  uint64_t covered = 0;
  OWN_REGISTER(ESR_FEATURES) = 0;
  __asm__ volatile("maskpopc.rast %0, m0, m0, 15" : "=r"(covered));
  CHECK_EQUAL(covered, 16);
}

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

/// Any bits at all, but for those that would trap, wait for another minion or overwrite this program.
static void random_commands(void) {
  const uint64_t address_bits = 0xFFFFFFFF0000;
  const uint64_t team_bits = UINT64_C(3) << 49;
  for (int turn = 0; turn < 2000; ++turn) {
    const uint64_t wild = next_random();
    const uint64_t tame = (next_random() & ~address_bits) | OPEN_MEMORY;
    const uint64_t stride = next_random() >> (turn % 64);
    ET_WRITE_CSR(ET_CSR_TENSOR_MASK, wild);
    ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_LOAD, (turn % 4 == 0 ? wild : tame) & ~ET_LOAD_COOPERATIVE, stride);
    ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_LOAD_L2, tame, stride);
    ET_WRITE_CSR_CLOBBERING_VECTORS(ET_CSR_TENSOR_FMA, (wild & ~UINT64_C(0xE)) | ((1 << turn % 3) - 1) << 1);
    ET_WRITE_CSR_CLOBBERING_VECTORS(ET_CSR_TENSOR_QUANT, wild);
    ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_STORE, tame & ~team_bits, stride & 0xFFFF);
  }
  CHECK(et_tensor_errors() & MEMORY_FAULT);
}

static void wait_for_transfer(enum EtTransfer transfer, uint64_t partner, uint64_t registers) {
  et_tensor_transfer(transfer, partner, 0, registers, kEtMove);
  et_wait(kEtTensorReduce);
}

static void wait_for_absent_team(void) {
  OWN_REGISTER(ESR_COOPERATIVE_MODE) = 1;
  et_tensor_set_team(0, 15, 0xFF);
  et_tensor_load(0, twos, 64, 1, kEtTensorLoad1, ET_LOAD_COOPERATIVE);
  et_wait(kEtTensorLoad1);
}

int main(void) {
  const uint64_t minion = et_minion_in_shire();
  const char scene = *(const volatile char*)OPEN_MEMORY;
  switch (scene) {
    case 'r': receive_first(minion); break;
    case 'l': late_team_member(minion); break;
    case 'f': faulting_store(); break;
    case 'v': reserved_fields(); break;
    case 'p': wait_for_transfer(kEtSend, 8191, 1); break;
    case 'c': wait_for_transfer(kEtTreeReduce, 0, 1 + minion); break;
    case 't': wait_for_absent_team(); break;
    default:
      if (minion == 0) random_commands();
  }
  return minion == 0 ? checked() : 0;
}
