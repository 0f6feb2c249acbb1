// The ET-SoC-1's trigger blocks. Offsets: aifoundry-org/et-platform, etsoc-hal/include/hwinc/pu_trg_*.h.
#include "models/core/registers.h"
#include "models/core/registry.h"

namespace meshvp {
namespace {

/// Each party has its own port, so that the address map can say who may ring and who may clear.
class Doorbells final : public Model {
 public:
  using Model::Model;

  RegisterPort master{this, "master", "The master minion's side"};
  RegisterPort host{this, "host", "The host's side"};
  RegisterPort clear_master{this, "clear_master", "Where the service processor answers the master"};
  RegisterPort clear_host{this, "clear_host", "Where the service processor answers the host"};
  IrqOutput master_to_service{this, "master_to_service", "High while any of the master's bits is set"};
  IrqOutput host_to_service{this, "host_to_service", "High while any of the host's bits is set"};
  IrqOutput host_to_master{this, "host_to_master", "High while the count of messages is not zero"};

 private:
  using Word = Register<std::uint32_t>;

  /// A word that one side sets bits in and the other clears.
  class Flags {
   public:
    Flags(RegisterPort& setter, const char* set_name, RegisterPort& clearer, const char* clear_name, IrqOutput& line)
        : line_{line},
          set_{setter,
               {set_name, 0x0, "Ones set bits", 0, 0},
               {.on_write = [this](auto ones, auto) { store(set_.get() | ones); }}},
          clear_{clearer, {clear_name, 0x0, "Ones clear bits", 0, 0}, {.on_write = [this](auto ones, auto) {
                   store(set_.get() & ~ones);
                 }}} {}

   private:
    void store(std::uint32_t bits) {
      set_.set(bits);
      clear_.set(bits);
      line_.set(bits != 0);
    }

    IrqOutput& line_;
    Word set_;
    Word clear_;
  };

  void count(std::uint32_t messages) {
    master_count_.set(messages);
    host_count_.set(messages);
    host_to_master.set(messages != 0);
  }
  void post(std::uint64_t value) { count(host_count_.get() + (value & 1)); }
  void take(std::uint64_t value) { count(host_count_.get() - std::min<std::uint32_t>(value & 1, host_count_.get())); }

  Flags from_master_{master, "master_ring", clear_master, "master_clear", master_to_service};
  Flags from_host_{host, "host_ring", clear_host, "host_clear", host_to_service};
  Word post_{
      host, {"post", 0x4, "Writing 1 counts a message", 0, 0}, {.on_write = [this](auto value, auto) { post(value); }}};
  Word take_{master, {"take", 0x8, "Writing 1 takes a message", 0, 0}, {.on_write = [this](auto value, auto) {
               take(value);
             }}};
  Word master_count_{master, {"master_count", 0xc, "Messages from the host", 0, 0}};
  Word host_count_{host, {"host_count", 0xc, "Messages that the master has not taken", 0, 0}};
};
MESHVP_MODEL(Doorbells, "et-doorbells", "The doorbells between the host, the master minion and the service processor");

}  // namespace
}  // namespace meshvp
