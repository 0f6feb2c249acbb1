#include <fmt/core.h>

#include <bit>
#include <deque>

#include "models/core/address_map.h"
#include "models/core/param.h"
#include "models/core/registry.h"
#include "models/peripherals/sized_register.h"

namespace meshvp {
namespace {

constexpr unsigned kMostElements = 4096;

template <typename T>
T field(const Value& entry, std::string_view key, T fallback) {
  const Value* given = entry.find(key);
  return given != nullptr ? parse<T>(*given) : fallback;
}

/// A device that is only storage and constants.
class RegisterBlock final : public Model {
 public:
  explicit RegisterBlock(const ModelSetup& setup) : Model{setup} {
    if (!std::has_single_bit(*width)) width.fail("a register is 1, 2, 4 or 8 bytes wide");
    for (const auto& [name, entry] : registers->map()) {
      // The parameter keeps the name's text alive.
      RegisterSpec spec{.name = name.text().c_str(), .help = "Storage"};
      if (entry.is_map()) {
        describe(entry, spec);
      } else {
        spec.offset = parse<std::uint64_t>(entry);
      }
      claim(block_.emplace_back(bus, spec, *width).spec(), name);
    }
  }

  Param<unsigned> width{this, "width", 4, "Bytes in each register", {1, 8}};
  Param<Value> registers{this,
                         "registers",
                         {},
                         "For each name an offset, or {offset, reset, writable, count, stride}; "
                         "`value` in place of `reset` makes a constant"};
  RegisterPort bus{this, "bus", "The registers"};

 private:
  void describe(const Value& entry, RegisterSpec& spec) const {
    entry.allow_keys({"offset", "value", "reset", "writable", "count", "stride"});
    spec.offset = parse<std::uint64_t>(entry.at("offset"));
    spec.reset = field(entry, "reset", spec.reset);
    spec.writable = field(entry, "writable", spec.writable);
    spec.count = field(entry, "count", spec.count);
    spec.stride = field<unsigned>(entry, "stride", *width);
    if (const Value* constant = entry.find("value")) {
      if (entry.find("reset") != nullptr || entry.find("writable") != nullptr) {
        entry.fail("a constant has a 'value', and neither 'reset' nor 'writable'");
      }
      spec.reset = parse<std::uint64_t>(*constant);
      spec.writable = 0;
      spec.help = "Constant";
    }
    if (spec.count == 0 || spec.count > kMostElements)
      entry.fail(fmt::format("'count' must be 1 to {}", kMostElements));
    if (spec.stride < *width) entry.fail("'stride' is less than the width of a register");
    if (std::bit_width(spec.reset) > std::uint64_t{8} * *width) {
      entry.fail(fmt::format("{:#x} does not fit in {} bytes", spec.reset, *width));
    }
  }

  void claim(const RegisterSpec& spec, const Value& name) {
    const unsigned runs = spec.stride == *width ? 1 : spec.count;
    const std::uint64_t length = std::uint64_t{*width} * spec.count / runs;
    for (unsigned run = 0; run < runs; ++run) {
      const std::uint64_t first = spec.offset + run * spec.stride;
      if (const auto* other = claimed_.add({first, first + length - 1}, spec.name)) {
        name.fail(fmt::format("the register '{}' overlaps '{}'", spec.name, other->item));
      }
    }
  }

  std::deque<SizedRegister> block_;
  AddressMap<const char*> claimed_;
};
MESHVP_MODEL(RegisterBlock, "register-block", "Named registers that only store or give constants, described in YAML");

}  // namespace
}  // namespace meshvp
