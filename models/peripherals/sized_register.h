#pragma once

#include <cstdint>

#include "models/core/registers.h"

namespace meshvp {

/// A register whose width in bytes the netlist chooses.
class SizedRegister final : public RegisterBase {
 public:
  SizedRegister(RegisterPort& port, const RegisterSpec& spec, unsigned width, RegisterHooks hooks = {})
      : RegisterBase{port, spec, width, std::move(hooks)} {}

  [[nodiscard]] std::uint64_t get() const { return values_.front(); }
};

}  // namespace meshvp
