#pragma once

#include <cstdint>
#include <functional>

#include "models/core/registers.h"

namespace meshvp::et {

/// A system register that each of a shire's four neighbourhoods or cache banks has. A write to copy 15 reaches all.
class ReplicatedRegister {
 public:
  static constexpr unsigned kCopies = 4;

  /// The hooks are called for each copy that an access reaches.
  ReplicatedRegister(RegisterPort& port, std::uint64_t stride, RegisterSpec spec, RegisterHooks hooks = {})
      : port_{port},
        hooks_{std::move(hooks)},
        register_{port,
                  spread(spec, stride),
                  {[this](unsigned index) { return read(index); },
                   [this](std::uint64_t value, unsigned index) { write(value, index); }}} {}

  [[nodiscard]] std::uint64_t get(unsigned copy) const { return register_.get(copy); }

 private:
  static constexpr unsigned kAll = 15;

  static RegisterSpec spread(RegisterSpec spec, std::uint64_t stride) {
    spec.count = kAll + 1;
    spec.stride = stride;
    return spec;
  }

  std::uint64_t read(unsigned index) {
    if (index >= kCopies) port_.refuse();
    return index < kCopies && hooks_.on_read ? hooks_.on_read(index) : get(index);
  }

  void write(std::uint64_t value, unsigned index) {
    if (index >= kCopies && index != kAll) port_.refuse();
    for (unsigned copy = 0; copy < kCopies; ++copy) {
      if (index != copy && index != kAll) continue;
      register_.set(get(index), copy);
      if (hooks_.on_write) hooks_.on_write(value, copy);
    }
  }

  RegisterPort& port_;
  RegisterHooks hooks_;
  Register<std::uint64_t> register_;
};

}  // namespace meshvp::et
