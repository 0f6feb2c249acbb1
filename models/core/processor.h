#pragma once

#include <cstdint>
#include <string>

namespace meshvp {

/// What the platform may ask of any hart, whatever its family.
class Processor {
 public:
  enum class Activity : std::uint8_t {
    kOff,      ///< Held in reset, or finished.
    kRunning,  ///< Has instructions to execute.
    kIdle,     ///< Sleeps until an interrupt; a run may end like this.
    kBlocked,  ///< Waits for something that another party owes it; ending like this is a deadlock.
  };

  struct Status {
    std::uint64_t id;
    Activity activity;
    std::uint64_t pc;
    std::string waiting_for;  ///< As in "a credit on counter 0"; empty unless it waits or polls.
  };

  [[nodiscard]] virtual Status status() const = 0;
  [[nodiscard]] virtual std::uint64_t instructions() const = 0;
  /// Those of them that ran in the least privileged mode, as a kernel under firmware does.
  [[nodiscard]] virtual std::uint64_t user_instructions() const { return instructions(); }

 protected:
  ~Processor() = default;
};

}  // namespace meshvp
