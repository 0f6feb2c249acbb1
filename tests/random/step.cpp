#include "tests/random/step.h"

#include <algorithm>
#include <array>
#include <utility>

#include "models/riscv/privileged.h"

namespace meshvp::test {
namespace {

using riscv::Field;
using riscv::Unit;

/// CSRs whose writes cannot be undone, or that block or end the program. The tensor groups write the commands.
constexpr std::array<unsigned, 13> kNeverWritten{
    0x7c0,  // matp
    0x7cd,  // minstmask
    0x7fd,  // lock_sw
    0x821,  // fcc
    0x822,  // stall
    0x8d0,  // validation0
    0x8d1,  // validation1
    csr::kTensorReduce,
    csr::kTensorFma,
    csr::kTensorQuant,
    csr::kTensorLoad,
    csr::kTensorLoadL2,
    csr::kTensorStore,
};

/// `prefetch_va`, `evict_va`, `flush_va`, `lock_va` and `unlock_va`.
constexpr std::array<unsigned, 5> kCacheOperations{0x81f, 0x89f, 0x8bf, 0x8df, 0x8ff};

constexpr unsigned kFirstEventSelector = 0x323;
constexpr unsigned kLastEventSelector = 0x328;

/// The hardware refuses these, but the vendor's emulator runs them in single precision.
constexpr riscv::Pattern kDoubleMultiplyAdd{"..... 01 ..... ..... ... ..... 100..11"};

class StepMaker {
 public:
  StepMaker(std::uint32_t word, const Setting& setting, Random& random)
      : setting_{setting},
        random_{random},
        full_{riscv::is_compressed(word) ? riscv::expand_compressed(word, setting.target.xlen) : word},
        row_{setting.target.instructions().decode(full_.bits)},
        step_{.word = word} {}

  std::optional<Step> make(bool any_mode) {
    if (step_.word == 0 || kDoubleMultiplyAdd.matches(step_.word)) return std::nullopt;
    if (row_ != nullptr && !name_registers()) return std::nullopt;
    return surround(any_mode) ? std::optional{std::move(step_)} : std::nullopt;
  }

 private:
  [[nodiscard]] bool has(std::string_view operand) const {
    return row_->operands.find(operand) != std::string_view::npos;
  }

  bool put_word() {
    step_.code.put(step_.word);
    return true;
  }

  void clobber(unsigned index) {
    step_.named.set(index);
    step_.clobbered.set(index);
  }

  bool name_registers() {
    for (const Field* field : fields_of(*row_)) {
      if (field->kind > Field::Kind::kMask) continue;
      const auto number = static_cast<unsigned>(full_[*field]);
      const unsigned index = number + kFirstFloat * static_cast<unsigned>(field->kind);
      if (index == 0) continue;
      if (index < kX31 && std::count(setting_.free.begin(), setting_.free.end(), index) == 0) return false;
      step_.named.set(index);
      if (field->name.ends_with('d')) step_.result.set(index);
    }
    if (row_->name == "mova.m.x") step_.result = ~Registers{} << kFirstMask;
    return true;
  }

  bool surround(bool any_mode) {
    Code& code = step_.code;
    if (row_ == nullptr) return put_word();
    if (row_->name == "wfi") return false;
    if (has("csr")) return access_csr(any_mode);
    if (has("branch") || has("jump")) return jump(static_cast<int>(full_[has("jump") ? riscv::kJump : riscv::kBranch]));
    if (row_->unit == Unit::kBranch) return jump_to_register();
    if (has("(")) return access_memory();
    if (row_->name == "mret") code.point_past_next(riscv::csr::kMepc, setting_.scratch);
    if (row_->name == "sret") code.point_past_next(riscv::csr::kSepc, setting_.scratch);
    if (row_->name.starts_with("fcvt.ps.sn")) {
      // The vendor's emulator rounds these in the mode that was used last, so make that nearest-even.
      constexpr int kNearestEven = 0;
      const unsigned other = (full_.rs1() + 1) % 32;
      code.put("fcvt.s.w", {other, 0, kNearestEven});
      clobber(kFirstFloat + other);
    }
    return put_word();
  }

  bool access_csr(bool any_mode) {
    const auto number = static_cast<unsigned>(full_[riscv::kCsr]);
    const bool writes = full_.rs1() != 0 || row_->name.starts_with("csrrw");
    if (!writes || number <= riscv::csr::kFcsr) return put_word();
    if (std::count(kNeverWritten.begin(), kNeverWritten.end(), number) != 0) return false;
    if (any_mode && number == riscv::csr::kSatp) return false;
    if (number >= kFirstEventSelector && number <= kLastEventSelector) {
      // The vendor's emulator drops the cycles that event 1 has counted, so only even events are chosen.
      if (has("zimm") && full_.rs1() % 2 != 0) return false;
      if (has("rs1")) step_.code.put("andi", {full_.rs1(), full_.rs1(), -2});
      step_.clobbered |= step_.named;
    }
    if (has("rs1") && std::count(kCacheOperations.begin(), kCacheOperations.end(), number) != 0) aim_at_frame();
    step_.code.read_csr(setting_.scratch, number);
    put_word();
    step_.code.put("csrrw", {kX31, number, setting_.scratch});
    step_.named.set(kX31);
    step_.result.set(kX31);
    return true;
  }

  /// Gives a cache operation one line of the frame. A stray address could be a bus error, which the emulator handles
  /// by abandoning the instruction.
  void aim_at_frame() {
    constexpr int kAddressBits = 48;
    constexpr int kLine = 64;
    const unsigned command = full_.rs1();
    step_.code.put("srli", {command, command, kAddressBits});
    step_.code.put("slli", {command, command, kAddressBits});
    step_.code.put("or", {command, command, setting_.frame});
    clobber(command);
    step_.memory_bytes = kLine;
  }

  /// Fills `bytes` with code that counts in the path register and then goes on after them.
  void fall_through(int bytes) {
    constexpr std::uint32_t kCompressedIncrement = 0x0005;
    Code& code = step_.code;
    const int end = code.size() + bytes;
    while (code.size() < end && end - code.size() + 4 >= bytes) {
      code.put(kCompressedIncrement | riscv::kRd.place(setting_.path));
    }
    if (end - code.size() >= 4) code.put("jal", {0, end - code.size()});
    if (end - code.size() == 2) code.put(kCompressedIncrement | riscv::kRd.place(setting_.path));
    code.pad_to(end);
  }

  bool jump(int offset) {
    constexpr int kFarthest = 4096;
    const int length = length_of(step_.word);
    if ((offset > -4 && offset < length) || std::abs(offset) > kFarthest) return false;
    if (offset < 0) {
      step_.code.put("jal", {0, 4 - offset});
      step_.code.put("jal", {0, -offset + length + 2});
      step_.code.pad_to(4 - offset);
    }
    put_word();
    fall_through(offset < 0 ? 2 : offset - length);
    return true;
  }

  bool jump_to_register() {
    constexpr int kSetUpBytes = 12;
    const unsigned base = full_.rs1();
    if (base == 0) return false;
    const int gap = 2 * random_.between(0, 4);
    const int target = kSetUpBytes + length_of(step_.word) + gap + random_.between(0, 1);
    step_.code.put("auipc", {base, 0});
    step_.code.add(base, target - static_cast<int>(full_[riscv::kImm12]));
    clobber(base);
    put_word();
    fall_through(gap);
    return true;
  }

  /// Of the accesses that must be aligned; others get this alignment half of the time.
  [[nodiscard]] int natural_alignment() const {
    if (row_->operands == "fd,(rs1)") return 32;
    if (row_->name.ends_with('d')) return 8;
    const std::size_t letter = row_->name.find_first_of("bh");
    if (letter == std::string_view::npos) return 4;
    return row_->name[letter] == 'h' ? 2 : 1;
  }

  /// Addresses come from the low bits of the inputs, so each pass has new ones.
  bool access_memory() {
    constexpr int kSpread = 64;
    Code& code = step_.code;
    const unsigned base = has("(rs2)") ? full_.rs2() : full_.rs1();
    if (base == 0) return false;
    const auto offset_mask = [&] {
      return (kSpread - 1) & (random_.one_in(row_->unit == Unit::kUncached ? 16 : 2) ? -1 : -natural_alignment());
    };
    const bool refused = random_.one_in(64);
    if (refused) code.set(setting_.scratch, setting_.target.refused_address());
    code.put("andi", {base, base, offset_mask()});
    code.put("add", {base, base, refused ? setting_.scratch : setting_.frame});
    const std::int64_t displacement = has("simm12") ? full_[riscv::kSimm12] : has("imm12") ? full_[riscv::kImm12] : 0;
    code.add(base, kSpread / 2 - static_cast<int>(displacement));
    clobber(base);
    if (has("fs1(")) {
      code.put("fandi.pi", {full_.rs1(), full_.rs1(), offset_mask()});
      code.put("faddi.pi", {full_.rs1(), full_.rs1(), -kSpread / 2});
      clobber(kFirstFloat + full_.rs1());
    }
    if (row_->name.starts_with("amocmpswap")) {
      if (base != kX31 && random_.one_in(2)) code.put(random_.pick({"ld", "lw", "lwu"}), {kX31, 0, base});
      clobber(kX31);
    }
    step_.memory_bytes = 3 * kSpread;
    return put_word();
  }

  const Setting& setting_;
  Random& random_;
  riscv::Word full_;  ///< What a compressed word stands for.
  const riscv::Instruction* row_;
  Step step_;
};

}  // namespace

std::optional<Step> make_step(std::uint32_t word, const Setting& setting, bool any_mode, Random& random) {
  return StepMaker{word, setting, random}.make(any_mode);
}

}  // namespace meshvp::test
