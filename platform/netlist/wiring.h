#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/core/port.h"
#include "platform/netlist/plan.h"

namespace meshvp::netlist {

/// Connects the ports of a plan whose models are built.
class Wiring {
 public:
  explicit Wiring(Composite& root);

  /// The one port that `name` means on the board.
  Port& port(const Value& name);
  /// The ports that were to be connected to an absent instance.
  [[nodiscard]] const std::vector<Port*>& orphans() const { return orphans_; }

 private:
  /// All that is connected inside to one exported port.
  using Export = std::vector<Port*>;

  /// One end of a wire: a model's port, or an exported port seen from inside, or neither if the instance is absent.
  struct End {
    Port* port = nullptr;
    Export* exported = nullptr;
    auto operator<=>(const End&) const = default;
  };
  using Ends = std::vector<End>;

  struct Wire {
    End one;
    End other;
    const Value* source;
  };

  /// The text `a -> b`, or `a` alone.
  struct Parsed {
    Value source;
    Path from;
    Path to;
  };

  /// A path being followed.
  struct Search {
    const Parsed& text;
    Context& context;
    Ends& found;
    bool many = false;
  };

  void wire(Composite& composite);
  void add_connection(Composite& composite, const Value& text);
  void add_wires(const Ends& ones, const Ends& others, const Parsed& text);
  void disconnect(Composite& composite, const Value& text, std::size_t first_wire);
  const Parsed& parse(const Value& text);

  /// Appends the ends that `path` means inside `composite`. True if it has a wildcard.
  bool resolve(Composite& composite, const Path& path, const Parsed& text, Ends& found);
  void search(const Composite& composite, std::span<const Step> path, Search& state);
  void search(const Instance& instance, std::span<const Step> path, Search& state);
  void search_exports(const Instance& instance, const Step& step, Search& state);

  Composite& root_;
  std::vector<Wire> wires_;
  std::map<std::tuple<const Composite*, std::string_view, Indices>, Export> exports_;
  std::unordered_map<const std::string*, Parsed> parsed_;  ///< By the address of the text, which the entry keeps alive.
  std::vector<Port*> orphans_;
};

}  // namespace meshvp::netlist
