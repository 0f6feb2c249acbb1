// Random cases of the rows of the instruction tables.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "models/et/minion_hart.h"
#include "tests/random/groups.h"
#include "tests/random/step.h"

namespace meshvp::test {
namespace {

using riscv::Field;
using riscv::Instruction;
using riscv::Unit;
using Rows = std::vector<const Instruction*>;

std::string group_of(const Instruction& row) {
  const auto starts = [&row](auto... prefixes) { return (row.name.starts_with(prefixes) || ...); };
  if ((row.needs & et::kGraphicsOn) != 0) return "graphics";
  switch (row.unit) {
    case Unit::kAlu:
    case Unit::kBranch:
    case Unit::kMultiply:
    case Unit::kDivide: return "integer";
    case Unit::kLoad:
    case Unit::kStore: return "memory";
    case Unit::kGather: return "gather";
    case Unit::kUncached: return starts("amo") ? "atomic" : starts("famo") ? "packed_atomic" : "scoped_memory";
    case Unit::kTranscendental: return "transcendental";
    case Unit::kSystem: return starts("csr") ? "csr" : "trap";
    default: break;
  }
  if (riscv::float_instructions().data() <= &row && &row <= &riscv::float_instructions().back()) return "float";
  if (starts("fcvt")) return "convert";
  if (starts("mask", "mov")) return "mask";
  if (starts("fbc", "fcmov", "fmv", "fswizz")) return "move";
  return row.name.ends_with(".pi") ? "packed_integer" : "packed_float";
}

/// Draws words whose registers come from a few, so that the steps of a case depend on each other.
class Words {
 public:
  Words(const Setting& setting, unsigned registers, Random& random) : random_{random} {
    for (unsigned i = 0; i < registers; ++i) {
      integers_.push_back(random.one_in(12) ? random.pick({0U, kX31}) : random.pick(setting.free));
      floats_.push_back(random.below(32));
    }
    integers_.push_back(random.pick(setting.free));
  }

  /// Bits that are neither fixed nor an operand are random too.
  std::uint32_t of(const Instruction& row) {
    std::uint32_t word = any_of(row);
    for (const Field* field : fields_of(row)) word = (word & ~field->place(-1)) | field->place(operand(*field));
    return word;
  }

  std::uint32_t compressed() { return random_.below(1U << 14) << 2 | random_.below(3); }

  /// Any word at all, or one that is a bit or two away from a row.
  std::uint32_t stray(const Rows& rows) {
    if (random_.one_in(3)) return random_.bits() | 3;
    std::uint32_t word = any_of(*random_.pick(rows));
    for (int flips = random_.between(0, 2); flips > 0; --flips) word ^= 4U << random_.below(30);
    return word;
  }

 private:
  std::uint32_t any_of(const Instruction& row) { return row.pattern.match | (random_.bits() & ~row.pattern.mask); }

  std::int64_t operand(const Field& field) {
    if (field.name == "csr") return csr_number();
    switch (field.kind) {
      case Field::Kind::kInteger: return random_.pick(integers_);
      case Field::Kind::kFloat: return random_.pick(floats_);
      case Field::Kind::kMask: return random_.one_in(3) ? 0 : random_.below(8);
      case Field::Kind::kRounding:
        return random_.one_in(64) ? random_.between(5, 6) : random_.pick({0, 1, 2, 3, 4, 7, 7, 7});
      case Field::Kind::kOffset:
        return std::int64_t{2} * (random_.one_in(32) ? random_.between(-2048, 2047) : random_.between(-8, 8));
      default: return static_cast<std::int64_t>(random_.one_in(2) ? random_.integer() : random_.bits());
    }
  }

  /// Mostly in or beside the ranges that hold CSRs.
  int csr_number() {
    constexpr std::array<std::pair<int, int>, 24> kRanges{
        {{0x000, 0x004}, {0x100, 0x107}, {0x140, 0x145}, {0x180, 0x180}, {0x300, 0x307}, {0x300, 0x300},
         {0x320, 0x33f}, {0x340, 0x345}, {0x7a0, 0x7a3}, {0x7b0, 0x7c0}, {0x7cd, 0x7d6}, {0x7e0, 0x7e0},
         {0x7f9, 0x7ff}, {0x800, 0x810}, {0x81f, 0x840}, {0x89f, 0x8ff}, {0x9cc, 0x9cf}, {0xb00, 0xb20},
         {0xc00, 0xc0a}, {0xcc0, 0xcd1}, {0xf11, 0xf15}, {0xfc0, 0xfc0}, {0x000, 0xfff}, {0x000, 0xfff}}};
    // Commands lie far apart, at numbers that end in five ones.
    if (random_.one_in(12)) return 0x81f + 0x20 * random_.between(0, 7);
    const auto [first, last] = random_.pick(kRanges);
    return random_.between(first, last);
  }

  Random& random_;
  std::vector<unsigned> integers_;
  std::vector<unsigned> floats_;
};

struct Recipe {
  std::function<std::uint32_t(Words&, Random&)> draw_word;
  Rows company;  ///< Rows of any group that go between those under test.
  unsigned any_mode_percent = 0;
};

/// Makes the step run only if a comparison of two registers fails.
void guard(Step& step, const Setting& setting, Random& random) {
  constexpr int kLongest = 4000;
  if (step.code.size() > kLongest) return;
  const std::array compared{random.pick(setting.free), random.pick(setting.free)};
  Code code;
  code.put(random.pick({"beq", "bne", "blt", "bgeu"}), {compared[0], compared[1], 4 + step.code.size()});
  code.put(step.code);
  step.code = code;
  step.named.set(compared[0]).set(compared[1]);
  step.counts = false;
}

Case draw_case(const Recipe& recipe, const Setting& setting, Random& random) {
  using enum Style;
  // A lone step shows its own flags. Runs and loops show what generated code keeps between instructions.
  const unsigned length = random.one_in(2) ? 1 : random.between(2, random.one_in(8) ? 32 : 8);
  Case test{.passes = 1 + random.below(16),
            .repeats = random.one_in(4) ? 2 + random.below(4) : 1,
            .any_mode = random.below(100) < recipe.any_mode_percent,
            .styles = {kCornerFloats, kCornerFloats, kPlainFloats, kPlainFloats, kCornerHalves, kIntegers, kAnything}};
  Words words{setting, 3 + random.below(2 * length), random};
  Registers results;
  while (test.steps.size() < length) {
    const bool company = length > 1 && random.one_in(5);
    std::uint32_t word = company ? words.of(*random.pick(recipe.company)) : recipe.draw_word(words, random);
    if (company && random.one_in(6)) {
      word = encode("csrrwi", {random.pick(setting.free), random.between(riscv::csr::kFflags, riscv::csr::kFcsr),
                               random.below(5)});
    }
    std::optional<Step> step = make_step(word, setting, test.any_mode, random);
    if (!step || ((step->result & results).any() && !random.one_in(4))) continue;
    results |= step->result;
    step->counts = !company;
    if (length > 1 && random.one_in(12)) guard(*step, setting, random);
    test.steps.push_back(std::move(*step));
  }
  return test;
}

}  // namespace

std::vector<Group> instruction_groups(const Target& target) {
  std::map<std::string, Rows> rows_by_group;
  Rows all;
  Rows ordinary;
  for (const Instruction* listed : table_rows(target.minion)) {
    const Instruction* row = target.instructions().decode(listed->pattern.match);  // A family may hide a row.
    const bool exists = target.xlen == 64 || (row->needs & riscv::kRv64) == 0;
    rows_by_group[exists ? group_of(*row) : "trap"].push_back(row);
    all.push_back(row);
    if (exists && row->unit != Unit::kSystem) ordinary.push_back(row);
  }
  rows_by_group["mixed"] = ordinary;

  std::map<std::string, Recipe> recipes;
  for (const auto& [name, rows] : rows_by_group) {
    recipes[name].draw_word = [rows = rows](Words& words, Random& random) { return words.of(*random.pick(rows)); };
  }
  recipes["compressed"].draw_word = [](Words& words, Random& /*random*/) { return words.compressed(); };
  recipes["stray_words"].draw_word = [all, &set = target.instructions()](Words& words, Random& /*random*/) {
    while (true) {
      const std::uint32_t word = words.stray(all);
      if (const Instruction* row = set.decode(word); row == nullptr || group_of(*row) != "csr") return word;
    }
  };
  recipes["csr"].any_mode_percent = 40;
  recipes["trap"].any_mode_percent = 100;
  recipes["stray_words"].any_mode_percent = 30;

  std::vector<Group> groups;
  for (auto& [name, recipe] : recipes) {
    recipe.company = ordinary;
    groups.push_back({name, std::bind_front(draw_case, recipe)});
  }
  return groups;
}

}  // namespace meshvp::test
