// The CSR instructions, and the registers that every hart has.
#include "models/riscv/hart.h"

namespace meshvp::riscv {
namespace {

constexpr std::uint64_t kSupervisorStatus =
    status::kSie | status::kSpie | status::kSpp | status::kFs | status::kSum | status::kMxr;
constexpr std::uint64_t kMachineStatus = kSupervisorStatus | status::kMie | status::kMpie | status::kMpp |
                                         status::kMprv | status::kTvm | status::kTw | status::kTsr;
// The read-only width fields of RV64, which say 64 bits.
constexpr std::uint64_t kUserWidth = std::uint64_t{2} << 32;
constexpr std::uint64_t kSupervisorWidth = std::uint64_t{2} << 34;
constexpr unsigned kFrmShift = 5;
constexpr std::uint64_t kFrmMask = 7;
/// The only pending bit that S mode may write.
constexpr std::uint64_t kSupervisorSoftware = 2;

void write_bits(std::uint64_t& word, std::uint64_t value, std::uint64_t mask) {
  word = (word & ~mask) | (value & mask);
}

Privilege level_of(unsigned number) { return static_cast<Privilege>(number >> 8 & 3); }

}  // namespace

Flow Hart::execute_csr(Word word) {
  enum Operation { kWrite = 1, kSet = 2 };
  const unsigned number = word.bits >> 20;
  const unsigned operation = word.bits >> 12 & 3;
  const bool immediate = (word.bits >> 14 & 1) != 0;
  const bool writes = operation == kWrite || word.rs1() != 0;
  const bool read_only = number >> 10 == 3;
  if (csrs.privilege < level_of(number) || (writes && read_only)) return illegal(word);

  const bool pending_bits = number == csr::kMip || number == csr::kSip;
  if (pending_bits && word.rd() != 0 && !in_order()) return Flow::kRetry;

  std::uint64_t result = 0;
  Flow flow = read_csr(number, result);
  if (flow == Flow::kNext && writes) {
    // An interrupt line must not stick in `mip` because software changed another bit.
    const std::uint64_t old = pending_bits ? csrs.mip : result;
    const std::uint64_t operand = immediate ? word.rs1() : x[word.rs1()];
    const std::uint64_t value = operation == kWrite ? operand : operation == kSet ? old | operand : old & ~operand;
    flow = write_csr(number, traits_.xlen == 32 ? static_cast<std::uint32_t>(value) : value, result);
  }
  if (flow == Flow::kFault) return illegal(word);
  if (flow != Flow::kRetry) set_x(word.rd(), result);
  return flow;
}

bool Hart::may_read_counter(unsigned index) const {
  if (csrs.privilege == Privilege::kMachine) return true;
  const std::uint64_t user_enables = csrs.privilege == Privilege::kUser ? csrs.supervisor.counteren : ~std::uint64_t{0};
  return ((csrs.machine.counteren & user_enables) >> index & 1) != 0;
}

std::uint64_t Hart::read_status() const {
  const std::uint64_t dirty = (csrs.mstatus & status::kFs) != 0 ? std::uint64_t{1} << (traits_.xlen - 1) : 0;
  return csrs.mstatus | dirty | (traits_.xlen == 64 ? kUserWidth | kSupervisorWidth : 0);
}

void Hart::write_status(std::uint64_t value, std::uint64_t mask) {
  if ((value & status::kFs) != 0) value |= status::kFs;
  if ((value & status::kMpp) >> status::kMppShift == 2) value &= ~status::kMpp;
  if (((value ^ csrs.mstatus) & (status::kSum | status::kMxr)) != 0) forget_mappings();
  write_bits(csrs.mstatus, value, mask);
}

const std::uint64_t* Hart::plain_csr(unsigned number) const {
  if (csrs.privilege < level_of(number)) return nullptr;
  const Csrs::Level& level = level_of(number) == Privilege::kMachine ? csrs.machine : csrs.supervisor;
  switch (number) {
    case csr::kStvec:
    case csr::kMtvec: return &level.tvec;
    case csr::kScounteren:
    case csr::kMcounteren: return &level.counteren;
    case csr::kSscratch:
    case csr::kMscratch: return &level.scratch;
    case csr::kSepc:
    case csr::kMepc: return &level.epc;
    case csr::kScause:
    case csr::kMcause: return &level.cause;
    case csr::kStval:
    case csr::kMtval: return &level.tval;
    case csr::kMhartid: return &id_;
    default: return nullptr;
  }
}

Flow Hart::read_csr(unsigned number, std::uint64_t& value) {
  if (number <= csr::kFcsr && (csrs.mstatus & status::kFs) == 0) return Flow::kFault;
  switch (number) {
    case csr::kFflags: value = float_flags; break;
    case csr::kFrm: value = csrs.frm; break;
    case csr::kFcsr: value = float_flags | csrs.frm << kFrmShift; break;
    case csr::kSstatus: value = read_status() & ~(kMachineStatus & ~kSupervisorStatus) & ~kSupervisorWidth; break;
    case csr::kMstatus: value = read_status(); break;
    case csr::kSie: value = csrs.mie & csrs.mideleg; break;
    case csr::kMie: value = csrs.mie; break;
    case csr::kSip:
    case csr::kMip: value = pending_interrupts() & (number == csr::kSip ? csrs.mideleg : ~std::uint64_t{0}); break;
    case csr::kSatp:
      if (csrs.privilege == Privilege::kSupervisor && (csrs.mstatus & status::kTvm) != 0) return Flow::kFault;
      value = csrs.satp;
      break;
    case csr::kMisa: value = traits_.misa; break;
    case csr::kMedeleg: value = csrs.medeleg; break;
    case csr::kMideleg: value = csrs.mideleg; break;
    case csr::kMvendorid: value = traits_.vendor_id; break;
    case csr::kMarchid: value = traits_.architecture_id; break;
    case csr::kMimpid: value = 0; break;
    default:
      const std::uint64_t* word = plain_csr(number);
      if (word == nullptr) return Flow::kFault;
      value = *word;
  }
  return Flow::kNext;
}

Flow Hart::write_csr(unsigned number, std::uint64_t value, std::uint64_t& /*result*/) {
  Csrs::Level& level = level_of(number) == Privilege::kMachine ? csrs.machine : csrs.supervisor;
  const cpu::Context before = context();
  const unsigned view_before = origin().privilege;
  switch (number) {
    case csr::kFflags: float_flags = value & traits_.fflags_mask; return Flow::kNext;
    case csr::kFcsr:
      float_flags = value & traits_.fflags_mask;
      csrs.frm = value >> kFrmShift & kFrmMask;
      break;
    case csr::kFrm: csrs.frm = value & kFrmMask; break;
    case csr::kSstatus: write_status(value, kSupervisorStatus); break;
    case csr::kMstatus: write_status(value, kMachineStatus); break;
    case csr::kSie: write_bits(csrs.mie, value, csrs.mideleg & traits_.mie_mask); break;
    case csr::kMie: csrs.mie = value & traits_.mie_mask; break;
    case csr::kSip: write_bits(csrs.mip, value, csrs.mideleg & kSupervisorSoftware); break;
    case csr::kMip: csrs.mip = value & traits_.mip_mask; break;
    case csr::kMideleg: csrs.mideleg = value & traits_.mideleg_mask; break;
    case csr::kMedeleg: csrs.medeleg = value & traits_.medeleg_mask; return Flow::kNext;
    case csr::kStvec:
    case csr::kMtvec: level.tvec = legal_trap_address(value & traits_.tvec_mask); return Flow::kNext;
    case csr::kScounteren:
    case csr::kMcounteren: level.counteren = value & traits_.counteren_mask; return Flow::kNext;
    case csr::kSscratch:
    case csr::kMscratch: level.scratch = value; return Flow::kNext;
    case csr::kSepc:
    case csr::kMepc: level.epc = legal_trap_address(value & ~std::uint64_t{1}); return Flow::kNext;
    case csr::kScause:
    case csr::kMcause: level.cause = value & traits_.cause_mask; return Flow::kNext;
    case csr::kStval:
    case csr::kMtval: level.tval = legal_trap_address(value); return Flow::kNext;
    case csr::kSatp:
      csrs.satp = legal_root(value, csrs.satp);
      flush_address_translation();
      return Flow::kLeave;
    case csr::kMisa: return Flow::kNext;
    default: return Flow::kFault;
  }
  // Critical sections write `mstatus` all the time, so the block goes on unless something has really changed.
  refresh();
  const bool same = context() == before && origin().privilege == view_before && (pending_interrupts() & csrs.mie) == 0;
  return same ? Flow::kNext : Flow::kLeave;
}

}  // namespace meshvp::riscv
