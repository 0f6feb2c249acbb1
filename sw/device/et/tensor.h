// Commands of the tensor unit, which only thread 0 may issue. They run in the background: see et_wait().
// Row i of a result is in f[2i] and f[2i+1], so use no floats between a multiply and its store.
// Addresses and strides are multiples of 64: the hardware drops their low bits without a word.
#pragma once

#include "et/isa.h"

enum EtTensorLimit { kEtTensorRows = 16, kEtL1ScratchpadLines = 48 };

/// Options, to be combined with `|`.
#define ET_TENSOR_MASKED (UINT64_C(1) << 63)  ///< loads and multiplies: only the rows set by et_tensor_set_mask()
#define ET_LOAD_COOPERATIVE (UINT64_C(1) << 62)
#define ET_LOAD_INTERLEAVE_8 (UINT64_C(1) << 59)
#define ET_LOAD_INTERLEAVE_16 (UINT64_C(2) << 59)
#define ET_LOAD_TRANSPOSE_8 (UINT64_C(5) << 59)
#define ET_LOAD_TRANSPOSE_16 (UINT64_C(6) << 59)
#define ET_LOAD_TRANSPOSE_32 (UINT64_C(7) << 59)
#define ET_MULTIPLY_FIRST_PASS UINT64_C(1)  ///< overwrite the result instead of adding to it
#define ET_MULTIPLY_FP32 UINT64_C(0)
#define ET_MULTIPLY_FP16 (UINT64_C(1) << 1)
#define ET_MULTIPLY_INT8 (UINT64_C(3) << 1)
#define ET_MULTIPLY_B_AT_LINE(line) ((uint64_t)(line) << 12)
#define ET_MULTIPLY_B_STREAMED (UINT64_C(1) << 20)  ///< B comes from et_tensor_stream_b()
#define ET_MULTIPLY_A_UNSIGNED (UINT64_C(1) << 21)
#define ET_MULTIPLY_B_UNSIGNED (UINT64_C(1) << 22)
#define ET_MULTIPLY_TO_REGISTERS (UINT64_C(1) << 23)  ///< the last pass of an int8 product

#define ET_WRITE_CSR_CLOBBERING_VECTORS(csr, value) \
  __asm__ volatile("csrw " ET_EXPANDED_TEXT_OF(csr) ", %0" : : "r"((uint64_t)(value)) : ET_VECTOR_REGISTERS, "memory")

/// Loads rows of 64 bytes into the L1 scratchpad. `event` is kEtTensorLoad0 or kEtTensorLoad1.
static inline void et_tensor_load(uint64_t first_line, const void* address, uint64_t stride, uint64_t rows,
                                  enum EtEvent event, uint64_t options) {
  ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_LOAD, (uint64_t)address + (options | first_line << 53 | (rows - 1)),
                        stride | event);
}

/// Feeds B straight to the next multiply, whose depth must equal `rows`. It needs no wait.
static inline void et_tensor_stream_b(const void* address, uint64_t stride, uint64_t rows) {
  ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_LOAD, (uint64_t)address + (UINT64_C(1) << 52 | (rows - 1)), stride);
}

/// Copies rows of 64 bytes to the shire's L2 scratchpad, from either thread. `event` is kEtL2Load0 or kEtL2Load1.
static inline void et_tensor_load_l2(uint64_t first_line, const void* address, uint64_t stride, uint64_t rows,
                                     enum EtEvent event) {
  const uint64_t destination = first_line >> 2 << 48 | (first_line & 3) << 4;
  ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_LOAD_L2, destination | (uint64_t)address | (rows - 1),
                        stride | (event - kEtL2Load0));
}

/// Multiplies A (rows x depth words, from scratchpad line `a_line`) by B (depth x columns, a multiple of 4).
/// With fewer than 5 rows, silicon may give a wrong fp32 or fp16 result (erratum 1.29).
static inline void et_tensor_multiply(uint64_t a_line, uint64_t rows, uint64_t depth, uint64_t columns,
                                      uint64_t options) {
  ET_WRITE_CSR_CLOBBERING_VECTORS(
      ET_CSR_TENSOR_FMA, (columns / 4 - 1) << 55 | (rows - 1) << 51 | (depth - 1) << 47 | a_line << 4 | options);
}

/// Waits for the multiplies, then reads the last register of a full tile so that it is safe to use (erratum 1.29).
static inline void et_tensor_finish_multiply(void) {
  et_wait(kEtTensorMultiply);
  __asm__ volatile("fmv.x.w x0, f31\n nop");
}

/// Stores rows of 64 bytes from f0 upwards, past the L1.
static inline void et_tensor_store(void* address, uint64_t stride, uint64_t rows) {
  ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_STORE, UINT64_C(3) << 55 | (rows - 1) << 51 | (uint64_t)address, stride);
}

/// Stores lines of the L1 scratchpad, past the L1 cache.
static inline void et_tensor_store_lines(uint64_t first_line, void* address, uint64_t stride, uint64_t rows) {
  ET_WRITE_CSR_WITH_X31(ET_CSR_TENSOR_STORE,
                        first_line << 56 | (rows - 1) << 51 | UINT64_C(1) << 48 | (uint64_t)address, stride);
}

/// Sends on the stores that the shire's L2 is still gathering into whole lines. Wait for kEtTensorStore first.
/// The firmware does this when a kernel ends.
static inline void et_tensor_drain_stores(void) {
  const uint64_t start_draining = 10 << 8 | 1;
  const uint64_t idle = 4;
  for (uint64_t bank = 0; bank < 4; ++bank) {
    volatile uint64_t* operation = et_system_register(ET_ESR_USER_CACHE_OPERATION | bank << 13, ET_OWN_SHIRE);
    *operation = start_draining;
    et_fence();
    while ((*operation >> 24 & 0xFF) != idle) continue;
  }
}

enum EtQuantizeStep {
  kEtIntToFloat = 1,
  kEtFloatToInt = 2,
  kEtRelu = 3,
  kEtAddRowVector = 4,  ///< this and the next three each use the next scratchpad line
  kEtAddColumnVector = 5,
  kEtMultiplyRowVector = 6,
  kEtMultiplyColumnVector = 7,
  kEtSaturateInt8 = 8,
  kEtSaturateUint8 = 9,
  kEtPackBytes = 10,
};

/// Transforms the tile in f0 upwards. `steps` holds up to ten EtQuantizeStep of 4 bits, the first lowest.
static inline void et_tensor_quantize(uint64_t rows, uint64_t columns, uint64_t first_line, uint64_t steps) {
  ET_WRITE_CSR_CLOBBERING_VECTORS(ET_CSR_TENSOR_QUANT,
                                  (columns / 4 - 1) << 55 | (rows - 1) << 51 | first_line << 45 | steps);
}

enum EtTransfer { kEtSend = 0, kEtReceive = 1, kEtTreeBroadcast = 2, kEtTreeReduce = 3 };
enum EtCombine {
  kEtFloatAdd = 0,
  kEtFloatMax = 2,
  kEtFloatMin = 3,
  kEtIntAdd = 4,
  kEtIntMax = 6,
  kEtIntMin = 7,
  kEtMove = 8,
};

/// Moves registers between two minions. `partner` is a hart id divided by 2, or for the tree forms a level.
static inline void et_tensor_transfer(enum EtTransfer transfer, uint64_t partner, uint64_t first_register,
                                      uint64_t registers, enum EtCombine combine) {
  ET_WRITE_CSR_CLOBBERING_VECTORS(
      ET_CSR_TENSOR_REDUCE, first_register << 57 | (uint64_t)combine << 24 | registers << 16 | partner << 3 | transfer);
}

static inline void et_tensor_set_mask(uint16_t rows) { ET_WRITE_CSR(ET_CSR_TENSOR_MASK, rows); }

/// Names the members of later cooperative loads: the same minions (8 bits) of each neighbourhood (4 bits).
static inline void et_tensor_set_team(uint64_t team, uint64_t neighbourhood_mask, uint64_t minion_mask) {
  ET_WRITE_CSR(ET_CSR_TENSOR_COOP, neighbourhood_mask << 16 | minion_mask << 8 | team);
}

/// Not 0 if a finished tensor or cache command failed. Such failures do not trap.
static inline uint64_t et_tensor_errors(void) { return ET_READ_CSR(ET_CSR_TENSOR_ERROR); }
