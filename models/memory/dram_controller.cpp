#include "models/core/param.h"
#include "models/core/registry.h"
#include "models/core/socket.h"
#include "models/core/state.h"

namespace meshvp {
namespace {

/// The way from one memory shire to its share of DRAM. The data lies in a memory that all controllers share, so that
/// one DMI grant can cover it.
class DramController final : public Model {
 public:
  using Model::Model;

  Param<Time> latency{this, "latency", Time::zero(), "Time that one access takes"};
  TargetPort in{
      this,
      "in",
      "Accesses to this controller's lines",
      {.transport = [this](Payload& payload, sc_core::sc_time& delay) { transport(payload, delay); },
       .direct = [this](Payload& payload, tlm::tlm_dmi& dmi) { return out->get_direct_mem_ptr(payload, dmi); },
       .debug = [this](Payload& payload) { return out->transport_dbg(payload); }}};
  InitiatorPort out{this, "out", "To the memory that holds the data", Need::kRequired,
                    [this](std::uint64_t first, std::uint64_t last) { in.invalidate(first, last); }};

 private:
  void transport(Payload& payload, sc_core::sc_time& delay) {
    ++accesses_;
    (payload.is_write() ? bytes_written_ : bytes_read_) += payload.get_data_length();
    delay += to_sc_time(*latency);
    out->b_transport(payload, delay);
  }

  Counter accesses_{this, "accesses", "Reads and writes, other than by DMI"};
  Counter bytes_read_{this, "bytes_read", "Bytes read, other than by DMI"};
  Counter bytes_written_{this, "bytes_written", "Bytes written, other than by DMI"};
};
MESHVP_MODEL(DramController, "dram-controller", "A memory shire's path to its share of DRAM");

}  // namespace
}  // namespace meshvp
