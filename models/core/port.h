#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "models/core/declaration.h"

namespace meshvp {

enum class Need : std::uint8_t { kRequired, kOptional };

/// Anything that a netlist connects.
class Port : public Declaration {
 public:
  /// Joins two ports, given in either order. Throws an InputError without a location if they do not fit.
  friend void connect(Port& one, Port& other);

  /// As in "initiator" or "interrupt input".
  [[nodiscard]] virtual std::string role() const = 0;
  [[nodiscard]] Need need() const { return need_; }
  [[nodiscard]] bool connected() const { return connected_; }

 protected:
  Port(Model* owner, Name name, const char* help, Need need)
      : Declaration{owner, Kind::kPort, name, help}, need_{need} {}

  /// The driving side of a pair overrides this. False if `other` is not its counterpart.
  virtual bool drive(Port& /*other*/) { return false; }
  /// For a port that takes one partner only.
  void refuse_second_partner() const;

 private:
  Need need_;
  bool connected_ = false;
};

void connect(Port& one, Port& other);

/// The ports `name[0]` to `name[count - 1]`, all made from the same further arguments.
template <typename P>
class PortArray : public std::deque<P> {
 public:
  template <typename... Arguments>
  PortArray(Model* owner, const char* name, std::size_t count, const Arguments&... arguments) {
    for (std::size_t i = 0; i < count; ++i) {
      this->emplace_back(owner, Declaration::Name{name, static_cast<int>(i)}, arguments...);
    }
  }
};

/// A level that is high while any connected output is. Changes arrive at once, at the simulation's `now`.
class IrqInput final : public Port {
 public:
  using Handler = std::function<void(const IrqInput&)>;

  IrqInput(Model* owner, Name name, const char* help, Handler on_change = {}, Need need = Need::kOptional)
      : Port{owner, name, help, need}, on_change_{std::move(on_change)} {}

  [[nodiscard]] bool level() const { return high_drivers_ != 0; }
  [[nodiscard]] std::string role() const override { return "interrupt input"; }
  void transfer(Archive& archive) override;

 private:
  friend class IrqOutput;

  Handler on_change_;
  unsigned high_drivers_ = 0;
};

/// Drives any number of inputs. It starts low.
class IrqOutput final : public Port {
 public:
  IrqOutput(Model* owner, Name name, const char* help, Need need = Need::kOptional) : Port{owner, name, help, need} {}

  void set(bool level);
  void raise() { set(true); }
  void lower() { set(false); }
  [[nodiscard]] bool level() const { return level_; }
  [[nodiscard]] std::string role() const override { return "interrupt output"; }
  void transfer(Archive& archive) override;

 private:
  bool drive(Port& other) override;

  std::vector<IrqInput*> inputs_;
  bool level_ = false;
};

/// Offers a C++ interface to other models of the same family. `Interface::kName` names it in messages.
template <typename Interface>
class Provider final : public Port {
 public:
  Provider(Model* owner, Name name, const char* help, Interface& offered)
      : Port{owner, name, help, Need::kOptional}, offered_{offered} {}

  [[nodiscard]] Interface& offered() const { return offered_; }
  [[nodiscard]] std::string role() const override { return std::string{Interface::kName} + " provider"; }

 private:
  Interface& offered_;
};

/// Reaches one Provider, from `Model::on_wired` on.
template <typename Interface>
class Link final : public Port {
 public:
  Link(Model* owner, Name name, const char* help, Need need = Need::kRequired) : Port{owner, name, help, need} {}

  Interface& operator*() const { return *target_; }
  Interface* operator->() const { return target_; }
  [[nodiscard]] std::string role() const override { return std::string{Interface::kName} + " link"; }

 private:
  bool drive(Port& other) override {
    auto* provider = dynamic_cast<Provider<Interface>*>(&other);
    if (provider == nullptr) return false;
    refuse_second_partner();
    target_ = &provider->offered();
    return true;
  }

  Interface* target_ = nullptr;
};

}  // namespace meshvp
