// A case loads registers from a frame in memory, runs some steps, and stores the registers back into the frame.
// It makes several passes, each with a frame of its own. The frames are thus both the inputs and the signature.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/random/code.h"
#include "tests/random/random.h"

namespace meshvp::test {

struct Target {
  bool minion = true;  ///< Or else the standard hart.
  unsigned xlen = 64;

  [[nodiscard]] const riscv::InstructionSet& instructions() const;
  [[nodiscard]] std::uint64_t ram() const { return minion ? 0x80'0000'0000 : 0x8000'0000; }
  [[nodiscard]] std::uint64_t reset_address() const { return ram() + (minion ? 0x1000 : 0); }
  [[nodiscard]] std::uint64_t code_address() const { return ram() + 0x1000'0000; }
  /// Of kPoolBytes that never change, for tensor loads to read.
  [[nodiscard]] std::uint64_t pool_address() const { return ram() + 0x1800'0000; }
  [[nodiscard]] std::uint64_t frames_address() const { return ram() + 0x2000'0000; }
  [[nodiscard]] std::uint64_t refused_address() const { return minion ? 0x2'0000'0000 : 0x4000'0000; }
};

inline constexpr unsigned kPoolBytes = 0x1'0000;

/// What the cases of one program share. Each program keeps other registers for itself, so all get tested.
struct Setting {
  Setting(const Target& target, unsigned minions, Random& random);

  Target target;
  unsigned minions;
  std::vector<unsigned> free;  ///< The integer registers that steps may name, apart from x0 and x31.
  unsigned frame;
  unsigned passes;
  unsigned repeats;
  unsigned path;  ///< Counts the branches that fell through.
  unsigned scratch;
  unsigned handler_scratch;
  unsigned handler_sum;
};

/// Integer registers, then float registers, then masks.
using Registers = std::bitset<72>;
inline constexpr unsigned kFirstFloat = 32;
inline constexpr unsigned kFirstMask = 64;
/// The implicit operand of tensor commands and of compare-and-swap.
inline constexpr unsigned kX31 = 31;

/// One instruction under test, with whatever makes it safe.
struct Step {
  std::uint32_t word = 0;
  Code code;
  Registers named;
  Registers result;
  Registers clobbered;
  bool counts = true;  ///< It belongs to the group and always runs.
  int memory_bytes = 0;
  bool uses_scratchpad = false;
  /// Registers that need more than random bits, and their values for one pass: the first minion's, then the next's.
  std::vector<unsigned> arguments;
  std::function<std::vector<std::uint64_t>(Random&)> draw_arguments;
};

/// A part of a frame.
struct Slot {
  enum class Kind : std::uint8_t { kTrap, kPath, kInteger, kFloat, kMasks, kCsr, kStatus, kMemory, kScratchpad };

  Kind kind;
  unsigned number;  ///< Of the register or CSR.
  int offset;       ///< From the frame register, which points at the memory that steps may use.
  int size;
  std::string name;
};

struct Case {
  std::vector<Step> steps;
  unsigned passes = 1;
  unsigned repeats = 1;   ///< Of the steps within a pass, with nothing recorded in between.
  bool any_mode = false;  ///< The steps run under a random `mstatus`, in any privilege mode.
  bool tensor = false;
  std::vector<Style> styles;

  std::vector<Slot> slots;
  int bytes_below = 0;  ///< The part of a frame that lies below the frame register.
  int frame_bytes = 0;
  std::string frames;  ///< For each pass, those of all minions.

  /// Lays out the frames that the steps need, and fills them.
  void draw_frames(const Setting& setting, Random& random);
  /// How many executed instructions of the group have a result that no later step overwrites.
  [[nodiscard]] std::uint64_t checked_instructions(const Setting& setting) const;
};

/// The slots in which the trap handler sums its CSRs. Every frame has them, in the same place.
const std::vector<Slot>& trap_slots();

namespace csr {
inline constexpr unsigned kTensorReduce = 0x800;
inline constexpr unsigned kTensorFma = 0x801;
inline constexpr unsigned kTensorConvSize = 0x802;
inline constexpr unsigned kTensorConvCtrl = 0x803;
inline constexpr unsigned kTensorCoop = 0x804;
inline constexpr unsigned kTensorMask = 0x805;
inline constexpr unsigned kTensorQuant = 0x806;
inline constexpr unsigned kTensorError = 0x808;
inline constexpr unsigned kTensorWait = 0x830;
inline constexpr unsigned kTensorLoad = 0x83f;
inline constexpr unsigned kGscProgress = 0x840;
inline constexpr unsigned kTensorLoadL2 = 0x85f;
inline constexpr unsigned kTensorStore = 0x87f;
}  // namespace csr

/// Waits until no tensor command is outstanding.
void wait_for_tensors(Code& code);

}  // namespace meshvp::test
