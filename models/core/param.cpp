#include "models/core/param.h"

#include <fmt/core.h>

#include "models/core/model.h"

namespace meshvp {

const Value* ParamBase::setting() const { return owner().settings_.find(base_name()); }

void ParamBase::fail(std::string_view cause) const {
  const Value* given = setting();
  throw InputError{given != nullptr ? given->location() : owner().location(), fmt::format("{}: {}", path(), cause)};
}

}  // namespace meshvp
