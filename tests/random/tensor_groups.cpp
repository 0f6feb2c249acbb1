// Random cases of tensor commands. A command's value is an input, so each pass has a new one.
// Bits that no field uses are random too.
#include <utility>

#include "tests/random/groups.h"

namespace meshvp::test {
namespace {

using Values = std::vector<std::uint64_t>;

constexpr int kLine = 64;
constexpr unsigned kTeam = 4;

/// A 64-bit value that is random but for the fields that are set.
struct Command {
  std::uint64_t bits;

  Command& set(unsigned high, unsigned low, std::uint64_t value) {
    const std::uint64_t mask = ((std::uint64_t{2} << (high - low)) - 1) << low;
    bits = (bits & ~mask) | (value << low & mask);
    return *this;
  }
  Command& set(unsigned bit, bool value) { return set(bit, bit, value ? 1 : 0); }
  [[nodiscard]] unsigned get(unsigned high, unsigned low) const { return bits >> low & ((2U << (high - low)) - 1); }
};

/// Builds the steps of one case, giving each command registers of its own.
class Steps {
 public:
  Steps(const Setting& setting, Random& random) : setting_{setting}, random_{random}, unused_{setting.free} {}

  Step load() {
    Step step = fenced({csr::kTensorLoad}, [target = setting_.target, minions = setting_.minions](Random& random) {
      const bool cooperative = minions > 1;
      Command command = source(target, random, !cooperative).set(62, cooperative).set(52, false);
      if (cooperative || !random.one_in(16)) command.set(61, 59, random.pick({0, 1, 2, 5, 6, 7}));
      const std::uint64_t x31 = stride(random);
      Values values;
      for (unsigned minion = 0; minion < minions; ++minion) values.insert(values.end(), {command.bits, x31});
      return values;
    });
    step.uses_scratchpad = true;
    return step;
  }

  /// To the L2 scratchpad, and from there to where it can be seen.
  Step load_through_l2() {
    Step step = fenced({csr::kTensorLoadL2, csr::kTensorLoad}, [target = setting_.target](Random& random) {
      constexpr std::uint64_t kOwnScratchpad = 0x8000'0000;
      const std::uint64_t line = random.below(1024);
      const Command there = source(target, random, true).set(62, 48, line / 4).set(5, 4, line % 4);
      const Command back = Command{kOwnScratchpad + line * kLine}.set(58, 53, random.bits()).set(3, 0, there.bits);
      return Values{there.bits, stride(random), back.bits, kLine};
    });
    step.uses_scratchpad = true;
    return step;
  }

  Step store() {
    constexpr int kWidestStride = 2 * kLine;
    const auto draw = [](Random& random) {
      Command command = Command{random.bits()}.set(47, 4, random.below(kWidestStride / 16));
      if (command.get(48, 48) == 0 && !random.one_in(4)) command.set(50, 49, 0);
      return Values{command.bits, Command{random.bits()}.set(47, 4, random.below(kWidestStride / 16 + 1)).bits};
    };
    Step step = with_tiles(fenced({csr::kTensorStore}, draw));
    step.memory_bytes = 17 * kWidestStride;
    return step;
  }

  Step multiply(unsigned type) {
    const bool from_tenb = random_.one_in(3);
    const auto draw = [type, from_tenb, target = setting_.target](Random& random) {
      Command command = Command{random.bits()}.set(3, 1, type).set(20, from_tenb);
      if (random.one_in(4)) command.set(56, 47, ~0U);
      if (!from_tenb) {
        if (random.one_in(64)) command.set(20, true).set(3, 1, random.bits());
        return Values{command.bits, 0};
      }
      Command load = source(target, random, false).set(62, false).set(52, true);
      if (!random.one_in(32)) load.set(3, 0, command.get(50, 47));
      return Values{load.bits, stride(random), command.bits, 0};
    };
    return with_tiles(from_tenb ? queued({csr::kTensorLoad, csr::kTensorFma}, draw) : queued({csr::kTensorFma}, draw));
  }

  Step quantise() {
    return with_tiles(queued({csr::kTensorQuant}, [](Random& random) {
      Command command{random.bits()};
      const unsigned length = random.below(random.one_in(4) ? 11 : 4);
      // Steps 11 to 15 abort the vendor's emulator.
      for (unsigned i = 0; i < 10; ++i) command.set(4 * i + 3, 4 * i, i == length ? 0 : random.between(1, 10));
      return Values{command.bits, 0};
    }));
  }

  /// Every minion gets a partner that exists and that gives the same count.
  Step transfer() {
    return with_registers(queued({csr::kTensorReduce}, [](Random& random) {
      const unsigned count = random.below(random.one_in(8) ? 128 : 12);
      const unsigned tree_command = random.pick({0, 0, 2, 3});
      const unsigned level = random.below(2);
      const unsigned distance = 1 + random.below(kTeam - 1);
      const bool lower_sends = random.one_in(2);
      Values values;
      for (unsigned minion = 0; minion < kTeam; ++minion) {
        Command command = Command{random.bits()}.set(22, 16, count);
        command.set(27, 24, random.pick({0, 0, 2, 3, 4, 6, 7, 8}));
        if (tree_command != 0) {
          command.set(6, 3, level).set(1, 0, tree_command);
        } else {
          command.set(15, 3, minion ^ distance).set(1, 0, (minion < (minion ^ distance)) == lower_sends ? 0 : 1);
        }
        values.insert(values.end(), {command.bits, 0});
      }
      return values;
    }));
  }

  Step convolution() {
    return queued({csr::kTensorConvSize, csr::kTensorConvCtrl}, [](Random& random) {
      Command size{random.bits()};
      Command start{random.bits()};
      for (const unsigned half : {0, 32}) {
        if (random.one_in(8)) continue;
        size.set(half + 15, half, random.below(40));
        size.set(half + 31, half + 24, random.between(-3, 3));
        start.set(half + 15, half, random.between(-8, 24));
      }
      return Values{size.bits, 0, start.bits, 0};
    });
  }

  Step any() {
    switch (random_.below(8)) {
      case 0: return load();
      case 1: return load_through_l2();
      case 2: return store();
      case 3: return quantise();
      case 4: return convolution();
      default: return multiply(random_.pick({0, 1, 3}));
    }
  }

 private:
  using Draw = std::function<Values(Random&)>;

  /// From the middle of the pool, which the longest walk does not leave.
  static Command source(const Target& target, Random& random, bool may_fault) {
    const std::uint64_t address = may_fault && random.one_in(64) ? target.refused_address() : target.pool_address();
    const std::uint64_t line = (address + kPoolBytes / 2) / kLine + random.between(-32, 32);
    return Command{random.bits()}.set(47, 6, line);
  }
  static std::uint64_t stride(Random& random) {
    Command x31{random.bits()};
    return x31.set(47, 6, random.between(-7, 7)).bits;
  }

  static Step with_registers(Step step) {
    for (unsigned reg = kFirstFloat; reg < kFirstMask; ++reg) step.named.set(reg);
    return step;
  }
  static Step with_tiles(Step step) {
    step.uses_scratchpad = true;
    return with_registers(std::move(step));
  }

  unsigned take_register(Step& step) {
    const unsigned reg = random_.pick(unused_);
    std::erase(unused_, reg);
    step.arguments.push_back(reg);
    step.named.set(reg);
    return reg;
  }

  /// `draw` gives two values for each CSR: the command and x31. A store's address counts from the frame's memory.
  Step write(std::initializer_list<unsigned> csrs, Draw draw, bool wait) {
    Step step{.draw_arguments = std::move(draw)};
    if (wait) wait_for_tensors(step.code);
    for (const unsigned number : csrs) {
      unsigned command = take_register(step);
      step.code.put("addi", {kX31, take_register(step), 0});
      if (number == csr::kTensorStore) {
        step.code.put("add", {setting_.scratch, command, setting_.frame});
        command = setting_.scratch;
      }
      step.word = encode("csrrw", {0, number, command});
      step.code.put(step.word);
      if (wait) wait_for_tensors(step.code);
    }
    return step;
  }
  /// For commands that the hardware keeps in order, and for those that it does not.
  Step queued(std::initializer_list<unsigned> csrs, Draw draw) { return write(csrs, std::move(draw), false); }
  Step fenced(std::initializer_list<unsigned> csrs, Draw draw) { return write(csrs, std::move(draw), true); }

  const Setting& setting_;
  Random& random_;
  std::vector<unsigned> unused_;
};

Group group(std::string name, const std::function<Step(Steps&)>& draw_step, const std::vector<Style>& styles,
            unsigned minions = 1) {
  const auto draw_case = [draw_step, styles](const Setting& setting, Random& random) {
    Case test{.passes = 1 + random.below(32), .tensor = true, .styles = styles};
    Steps steps{setting, random};
    for (int left = random.between(1, 4); left > 0; --left) test.steps.push_back(draw_step(steps));
    return test;
  };
  return {std::move(name), draw_case, minions};
}

}  // namespace

std::vector<Group> tensor_groups() {
  using enum Style;
  const auto multiply = [](unsigned type) { return [type](Steps& steps) { return steps.multiply(type); }; };
  const std::vector any{kPlainFloats, kPlainFloats, kCornerFloats, kIntegers, kAnything};
  return {
      group("tensor_load", &Steps::load, {kPlainFloats}),
      group("tensor_load_l2", &Steps::load_through_l2, {kPlainFloats}),
      group("tensor_cooperative_load", &Steps::load, {kPlainFloats}, kTeam),
      group("tensor_store", &Steps::store, {kPlainFloats}),
      group("tensor_fp32", multiply(0), {kPlainFloats, kPlainFloats, kPlainFloats, kCornerFloats}),
      group("tensor_fp16", multiply(1), {kPlainHalves, kPlainHalves, kPlainHalves, kCornerHalves}),
      group("tensor_int8", multiply(3), {kPlainFloats, kIntegers}),
      group("tensor_quantise", &Steps::quantise, any),
      group("tensor_reduce", &Steps::transfer, any, kTeam),
      group("tensor_convolution", &Steps::convolution, {kIntegers}),
      group("tensor_mixed", &Steps::any, {kPlainFloats, kPlainHalves, kAnything}),
  };
}

}  // namespace meshvp::test
