// Numbers from the RISC-V privileged specification.
#pragma once

#include <cstdint>
#include <string>

namespace meshvp::riscv {

enum class Privilege : std::uint8_t { kUser = 0, kSupervisor = 1, kMachine = 3 };

/// Exceptions. A family may use other numbers too.
enum class Cause : std::uint8_t {
  kFetchAccess = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kLoadAccess = 5,
  kStoreAccess = 7,
  kUserCall = 8,  ///< Plus the privilege level.
  kFetchPage = 12,
  kLoadPage = 13,
  kStorePage = 15,
};

/// Bit numbers in `mip`. A family may use other numbers too.
enum class Interrupt : std::uint8_t {
  kSupervisorSoftware = 1,
  kMachineSoftware = 3,
  kSupervisorTimer = 5,
  kMachineTimer = 7,
  kSupervisorExternal = 9,
  kMachineExternal = 11,
};

/// A value of `mcause` in words.
std::string describe_trap(std::uint64_t cause);

namespace status {
inline constexpr std::uint64_t kSie = 1U << 1;
inline constexpr std::uint64_t kMie = 1U << 3;
inline constexpr std::uint64_t kSpie = 1U << 5;
inline constexpr std::uint64_t kMpie = 1U << 7;
inline constexpr std::uint64_t kSpp = 1U << 8;
inline constexpr unsigned kMppShift = 11;
inline constexpr std::uint64_t kMpp = 3U << kMppShift;
inline constexpr std::uint64_t kFs = 3U << 13;
inline constexpr std::uint64_t kMprv = 1U << 17;
inline constexpr std::uint64_t kSum = 1U << 18;
inline constexpr std::uint64_t kMxr = 1U << 19;
inline constexpr std::uint64_t kTvm = 1U << 20;
inline constexpr std::uint64_t kTw = 1U << 21;
inline constexpr std::uint64_t kTsr = 1U << 22;
}  // namespace status

namespace csr {
inline constexpr unsigned kFflags = 0x001;
inline constexpr unsigned kFrm = 0x002;
inline constexpr unsigned kFcsr = 0x003;
inline constexpr unsigned kSstatus = 0x100;
inline constexpr unsigned kSie = 0x104;
inline constexpr unsigned kStvec = 0x105;
inline constexpr unsigned kScounteren = 0x106;
inline constexpr unsigned kSscratch = 0x140;
inline constexpr unsigned kSepc = 0x141;
inline constexpr unsigned kScause = 0x142;
inline constexpr unsigned kStval = 0x143;
inline constexpr unsigned kSip = 0x144;
inline constexpr unsigned kSatp = 0x180;
inline constexpr unsigned kMstatus = 0x300;
inline constexpr unsigned kMisa = 0x301;
inline constexpr unsigned kMedeleg = 0x302;
inline constexpr unsigned kMideleg = 0x303;
inline constexpr unsigned kMie = 0x304;
inline constexpr unsigned kMtvec = 0x305;
inline constexpr unsigned kMcounteren = 0x306;
inline constexpr unsigned kMscratch = 0x340;
inline constexpr unsigned kMepc = 0x341;
inline constexpr unsigned kMcause = 0x342;
inline constexpr unsigned kMtval = 0x343;
inline constexpr unsigned kMip = 0x344;
inline constexpr unsigned kMcycle = 0xb00;
inline constexpr unsigned kMinstret = 0xb02;
inline constexpr unsigned kCycle = 0xc00;
inline constexpr unsigned kInstret = 0xc02;
inline constexpr unsigned kMvendorid = 0xf11;
inline constexpr unsigned kMarchid = 0xf12;
inline constexpr unsigned kMimpid = 0xf13;
inline constexpr unsigned kMhartid = 0xf14;
}  // namespace csr

}  // namespace meshvp::riscv
