#include <fmt/core.h>

#include <array>
#include <deque>

#include "models/core/param.h"
#include "models/core/registry.h"
#include "models/core/socket.h"
#include "models/core/state.h"
#include "models/noc/routing.h"

namespace meshvp {
namespace {

struct SideNames {
  const char* side;
  const char* in;
  const char* out;
  const char* packets;
  const char* bytes;
};

/// In the order of Side.
constexpr std::array<SideNames, kSides> kNames{{{"north", "north_in", "north_out", "north_packets", "north_bytes"},
                                                {"east", "east_in", "east_out", "east_packets", "east_bytes"},
                                                {"south", "south_in", "south_out", "south_packets", "south_bytes"},
                                                {"west", "west_in", "west_out", "west_packets", "west_bytes"},
                                                {"local", "local_in", "local_out", "local_packets", "local_bytes"}}};

/// One node of a 2D mesh. A reply retraces its request, as the return from the call.
/// Withdrawals of DMI do not pass through routers: the network map takes them to every interface.
class Router final : public Model {
 public:
  explicit Router(const ModelSetup& setup) : Model{setup} {
    for (std::size_t side = 0; side < kSides; ++side) links_.emplace_back(*this, static_cast<Side>(side));
    for (const Value& name : cut->list()) link_named(name).cut = true;
  }

  Param<int> x{this, "x", 0, "Column; it grows to the east"};
  Param<int> y{this, "y", 0, "Row; it grows to the south"};
  Param<Cycles> latency{this, "latency", Cycles{1}, "Time that a packet takes to the next router"};
  Param<Value> cut{this, "cut", {}, "Sides whose link is broken in both directions, as in [east, north]"};

 private:
  /// Both directions of one side.
  struct Link {
    Link(Router& router, Side side)
        : side{side},
          names{kNames[static_cast<std::size_t>(side)]},
          in{&router,
             names.in,
             "Packets from this side",
             {.transport = [&router, this](Payload& payload, auto& delay) { router.transport(*this, payload, delay); },
              .direct = [&router, this](Payload& payload, auto& dmi) { return router.direct(*this, payload, dmi); },
              .debug = [&router, this](Payload& payload) { return router.debug(*this, payload); }}},
          out{&router, names.out, "Packets to this side", Need::kOptional},
          packets{&router, names.packets, "Requests and replies that left by this side"},
          bytes{&router, names.bytes, "Data bytes that left by this side"} {}

    void count(unsigned data_bytes) {
      ++packets;
      bytes += data_bytes;
    }

    Side side;
    const SideNames& names;
    TargetPort in;
    InitiatorPort out;
    Counter packets;
    Counter bytes;
    bool cut = false;
  };

  Link& link_named(const Value& name) {
    for (Link& link : links_) {
      if (link.names.side == name.text()) return link;
    }
    name.fail(fmt::format("'{}' is not a side; they are north, east, south, west and local", name.text()));
  }

  /// Null, and the end of the run, unless the packet has an interface's header and came by a way that XY routing takes.
  Link* onward(const Link& from, const Payload& payload) {
    const Packet* packet = attached<Packet>(payload);
    if (packet == nullptr) return stop("an access came without a destination; put a network-interface before it");
    const Side side = route_xy(here_, packet->destination);
    // Only wrong positions or crossed wires bring a packet in from the side that it must leave by, or past a turn.
    const bool turned = from.side == Side::kNorth || from.side == Side::kSouth;
    const bool along_row = side == Side::kEast || side == Side::kWest;
    if ((side == from.side && side != Side::kLocal) || (turned && along_row)) {
      return stop(
          fmt::format("a packet for ({}, {}) came in from the {}; the routers' positions do not fit their links",
                      packet->destination.x, packet->destination.y, from.names.side));
    }
    return &links_[static_cast<std::size_t>(side)];
  }

  /// As `onward`, but both links must be whole.
  Link* passage(const Link& from, const Payload& payload) {
    Link* to = onward(from, payload);
    if (to == nullptr || (!from.cut && !to->cut && to->out.connected())) return to;
    const Link& broken = from.cut ? from : *to;
    const Position far = neighbour(here_, broken.side);
    const std::string far_end =
        broken.side == Side::kLocal ? "its node" : fmt::format("the router at ({}, {})", far.x, far.y);
    return stop(fmt::format("the {} link, between the router at ({}, {}) and {}, is cut; an access to {:#x} needs it",
                            broken.names.side, here_.x, here_.y, far_end, payload.get_address()));
  }

  Link* stop(const std::string& cause) {
    simulation().finish({ExitStatus::kFailed, fmt::format("{}: {}", path(), cause)});
    return nullptr;
  }

  void transport(Link& from, Payload& payload, sc_core::sc_time& delay) {
    Link* to = passage(from, payload);
    if (to == nullptr) return payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    const sc_core::sc_time& hop = to->side == Side::kLocal ? sc_core::SC_ZERO_TIME : hop_;
    to->count(payload.is_write() ? payload.get_data_length() : 0);
    delay += hop;
    to->out->b_transport(payload, delay);
    delay += hop;
    from.count(payload.is_read() && payload.is_response_ok() ? payload.get_data_length() : 0);
  }

  bool direct(const Link& from, Payload& payload, tlm::tlm_dmi& dmi) {
    const Link* to = passage(from, payload);
    return to != nullptr && to->out->get_direct_mem_ptr(payload, dmi);
  }

  /// Loaders and dumps are no traffic, and cross a link that is only marked as cut.
  unsigned debug(const Link& from, Payload& payload) {
    const Link* to = onward(from, payload);
    return to != nullptr ? to->out->transport_dbg(payload) : 0;
  }

  Position here_{*x, *y};
  sc_core::sc_time hop_ = to_sc_time(clock().time(*latency));
  std::deque<Link> links_;
};
MESHVP_MODEL(Router, "router", "A five-port mesh router with XY routing");

}  // namespace
}  // namespace meshvp
