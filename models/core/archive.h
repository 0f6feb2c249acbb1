#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace meshvp {

/// Carries state out of a model or back into it. One `transfer` function serves both directions.
class Archive {
 public:
  virtual ~Archive() = default;

  [[nodiscard]] virtual bool restoring() const = 0;
  virtual void bytes(std::span<std::byte> data) = 0;

  /// Takes objects with a `transfer(Archive&)` member, plain data, and resizable containers of these.
  template <typename... Items>
  void operator()(Items&... items) {
    (one(items), ...);
  }

 private:
  template <typename T>
  void one(T& item) {
    if constexpr (requires { item.transfer(*this); }) {
      item.transfer(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes(std::as_writable_bytes(std::span{&item, 1}));
    } else {
      std::uint64_t size = item.size();
      one(size);
      item.resize(size);
      for (auto& element : item) one(element);
    }
  }
};

}  // namespace meshvp
