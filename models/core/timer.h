#pragma once

#include <functional>
#include <optional>
#include <systemc>

#include "models/core/declaration.h"
#include "models/core/units.h"

namespace meshvp {

/// A pending wake-up. The action runs in a SystemC thread of its own, so it may use blocking transport.
class Timer final : public Declaration {
 public:
  Timer(Model* owner, Name name, std::function<void()> action)
      : Declaration{owner, Kind::kState, name, ""}, action_{std::move(action)} {}

  /// Replaces any earlier request. A time in the past means now, and kNever cancels.
  void at(Time time);
  void after(Time delay);
  void cancel() { at(kNever); }
  [[nodiscard]] Time due() const { return due_; }

  void transfer(Archive& archive) override;

 private:
  void serve();

  std::function<void()> action_;
  Time due_ = kNever;
  std::optional<sc_core::sc_event> event_;  ///< Made on first use, with the thread.
};

}  // namespace meshvp
