#include "tests/random/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace meshvp::test {
namespace {

constexpr std::size_t kFrameBytesPerProgram = 16 << 20;
constexpr int kRow = 32;

/// Scalars as one number; anything longer as words, lowest first.
std::string hex(std::string_view bytes) {
  const std::size_t width = bytes.size() == 8 ? 8 : 4;
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes[at], width);
    text += fmt::format(" {:0{}x}", value, 2 * width);
  }
  return text;
}

std::size_t first_mismatch(std::string_view one, std::string_view other) {
  return std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first - one.begin();
}

/// Finds where two simulators part, by running ever smaller programs on both.
class Inquiry {
 public:
  Inquiry(const Setting& setting, const Simulator& reference, const Simulator& other)
      : setting_{setting}, reference_{reference}, other_{other} {}

  struct Runs {
    Run expected;
    Run actual;

    [[nodiscard]] bool finished() const { return expected.failure.empty() && actual.failure.empty(); }
    [[nodiscard]] bool agree() const { return finished() && expected.frames == actual.frames; }
  };

  [[nodiscard]] std::string explain(std::span<const Case> cases, const Runs& runs) const {
    if (!runs.finished()) return explain_failure(cases);
    std::size_t at = first_mismatch(runs.expected.frames, runs.actual.frames);
    std::size_t start = 0;
    for (; cases.size() > 1 && at >= start + cases.front().frames.size(); cases = cases.subspan(1)) {
      start += cases.front().frames.size();
    }
    Case pass = cases.front();
    const std::size_t bytes = std::size_t{setting_.minions} * pass.frame_bytes;
    at -= (at - start) % bytes;
    pass.frames = pass.frames.substr(at - start, bytes);
    pass.passes = 1;
    return narrow(
        pass, {{.frames = runs.expected.frames.substr(at, bytes)}, {.frames = runs.actual.frames.substr(at, bytes)}});
  }

 private:
  [[nodiscard]] Runs run(std::span<const Case> cases) const {
    const Program program{setting_, cases};
    return {reference_.run(program), other_.run(program)};
  }

  [[nodiscard]] std::string explain_failure(std::span<const Case> cases) const {
    const auto culprit = std::partition_point(cases.begin(), cases.end() - 1, [&](const Case& last) {
      return run({cases.data(), &last + 1}).finished();
    });
    const Runs runs = run({cases.begin(), culprit + 1});
    return fmt::format("a run does not get past these instructions:\n{}{}: {}\n{}: {}\n", listing(*culprit),
                       reference_.name, runs.expected.failure, other_.name, runs.actual.failure);
  }

  /// Adds the steps one by one. What the shorter program leaves in the frames is the input of the step that differs.
  [[nodiscard]] std::string narrow(const Case& pass, const Runs& whole) const {
    Case part = pass;
    part.steps.clear();
    part.repeats = 1;
    std::string inputs = pass.frames;
    for (const Step& step : pass.steps) {
      part.steps.push_back(step);
      const Runs runs = run({&part, 1});
      if (!runs.finished()) break;
      if (!runs.agree()) {
        return fmt::format("first difference at {}\nthe last of:\n{}{}", disassemble(step), listing(part),
                           tabulate(part, step.named, inputs, runs));
      }
      inputs = runs.expected.frames;
    }
    return fmt::format("a difference that needs the loop ({} times) or earlier cases:\n{}{}", pass.repeats,
                       listing(pass), tabulate(pass, ~Registers{}, pass.frames, whole));
  }

  [[nodiscard]] std::string disassemble(const Step& step) const {
    return setting_.target.instructions().disassemble(step.word, 0, setting_.target.xlen);
  }

  [[nodiscard]] std::string listing(const Case& test) const {
    std::string text;
    for (const Step& step : test.steps) text += fmt::format("  {:8x}  {}\n", step.word, disassemble(step));
    return text;
  }

  /// The inputs, and the first results that differ, of the first minion that has any.
  [[nodiscard]] std::string tabulate(const Case& test, Registers named, std::string_view inputs,
                                     const Runs& runs) const {
    const std::size_t minion = first_mismatch(runs.expected.frames, runs.actual.frames) / test.frame_bytes;
    std::string before = fmt::format("inputs of minion {}:\n", minion);
    std::string after = "results:\n";
    for (const Slot& slot : test.slots) {
      const bool is_input = slot.kind == Slot::Kind::kInteger ? named[slot.number]
                            : slot.kind == Slot::Kind::kFloat ? named[kFirstFloat + slot.number] && !test.tensor
                                                              : slot.kind > Slot::Kind::kPath && slot.offset < 0;
      for (int offset = 0; offset < slot.size; offset += kRow) {
        const auto row = [&](std::string_view frames) {
          return hex(frames.substr(minion * test.frame_bytes + test.bytes_below + slot.offset + offset,
                                   std::min(slot.size, kRow)));
        };
        const std::string name = slot.size > kRow ? fmt::format("{}+{}", slot.name, offset) : slot.name;
        const bool differs = row(runs.expected.frames) != row(runs.actual.frames);
        if (is_input || differs) before += fmt::format("  {:<16}{}\n", name, row(inputs));
        if (!differs) continue;
        after += fmt::format("  {}\n    {:<14}{}\n    {:<14}{}\n", name, reference_.name, row(runs.expected.frames),
                             other_.name, row(runs.actual.frames));
        break;
      }
    }
    return before + after;
  }

  const Setting& setting_;
  const Simulator& reference_;
  const Simulator& other_;
};

}  // namespace

Finding compare(const Comparison& comparison, const Group& group) {
  // Translating a case takes longer than running it, so long runs give each more inputs.
  const unsigned stretch = comparison.instructions > 100'000 ? 4 : 1;
  Finding finding;
  for (std::uint64_t seed = comparison.seed; finding.instructions < comparison.instructions; ++seed) {
    Random random{seed};
    const Setting setting{comparison.target, group.minions, random};
    std::vector<Case> cases;
    std::uint64_t total = finding.instructions;
    for (std::size_t bytes = 0; bytes < kFrameBytesPerProgram && total < comparison.instructions;) {
      Case& test = cases.emplace_back(group.draw_case(setting, random));
      test.passes *= stretch;
      test.draw_frames(setting, random);
      bytes += test.frames.size();
      total += test.checked_instructions(setting);
    }

    const Program program{setting, cases};
    Inquiry::Runs runs{.expected = comparison.reference.run(program)};
    for (const Simulator& other : comparison.others) {
      runs.actual = other.run(program);
      if (runs.agree()) continue;
      finding.difference = fmt::format("{}, seed {}: {}", group.name, seed,
                                       Inquiry{setting, comparison.reference, other}.explain(cases, runs));
      return finding;
    }
    finding.instructions = total;
  }
  return finding;
}

}  // namespace meshvp::test
