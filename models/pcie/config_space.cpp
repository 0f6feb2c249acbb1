// Layout: PCI Express Base Specification, chapter 7. The capabilities lie where the ET-SoC-1's Synopsys controller has
// them (aifoundry-org/et-platform, ServiceProcessorBL2/driver/pcie_configuration.c).
#include "models/pcie/config_space.h"

namespace meshvp {
namespace {

constexpr std::uint32_t kAll = 0xffffffff;
constexpr std::uint32_t kMemorySpace = 1 << 1;
constexpr std::uint32_t kBusMaster = 1 << 2;
constexpr std::uint32_t kHasCapabilities = 1 << 20;
constexpr std::uint32_t kBarFlags = 0xf;
constexpr std::uint32_t kBar64 = 0x4;
constexpr std::uint32_t kBarPrefetchable = 0x8;
constexpr std::uint32_t kMsiEnable = 1 << 16;
constexpr unsigned kMsiCapableShift = 17;
constexpr unsigned kMsiGrantedShift = 20;
constexpr std::uint32_t kMsi64 = 1 << 23;
constexpr std::uint32_t kGen4x8 = 0x84;

/// The first word of a capability.
constexpr std::uint32_t capability(std::uint32_t id, std::uint32_t next, std::uint32_t flags) {
  return id | next << 8 | flags;
}

}  // namespace

ConfigSpace::ConfigSpace(RegisterPort& port, const Identity& identity, std::function<void()> moved)
    : port_{port}, identity_{identity}, moved_{std::move(moved)} {
  add({"id", 0x00, "Vendor and device", identity.vendor | identity.device << 16, 0}, kAll);
  command_ = &add({"command", 0x04, "Bit 1: memory space; 2: bus master", kHasCapabilities, 0x546});
  add({"class", 0x08, "A processing accelerator", 0x1200'0000, 0}, kAll);
  add({"header_type", 0x0c, "Type 0, and the cache line size", 0, 0xff});
  bar0_ = add_bar("bar0", "bar1", 0x10, identity.bar0_size, kBar64 | kBarPrefetchable);
  bar2_ = add_bar("bar2", "bar3", 0x18, identity.bar2_size, kBar64);
  add({"unused", 0x20, "BARs 4 and 5, CardBus, subsystem and expansion ROM", 0, 0, 5});
  add({"capabilities", 0x34, "The first capability", 0x40, 0}, 0xff);
  add({"reserved", 0x38, "Zero", 0, 0});
  add({"interrupt_line", 0x3c, "There is no legacy interrupt", 0, 0xff});

  add({"power", 0x40, "Power management capability", capability(0x01, 0x50, 3 << 16), 0});
  add({"power_state", 0x44, "Storage", 0, 0x3});
  msi_control_ = &add({"msi", 0x50, "MSI capability. Bit 16: enable; 22:20: log2 of the vectors granted",
                       capability(0x05, 0x70, kMsi64 | 2 << kMsiCapableShift), kMsiEnable | 7 << kMsiGrantedShift},
                      7 << kMsiCapableShift);
  msi_address_ = &add({"msi_address", 0x54, "Low, high", 0, kAll, 2});
  msi_data_ = &add({"msi_data", 0x5c, "A message is this with the vector in its low bits", 0, 0xffff});
  add({"express", 0x70, "PCI Express capability of an endpoint", capability(0x10, 0x00, 2 << 16), 0});
  add({"device_capabilities", 0x74, "Payloads of 256 bytes", 0x1, 0});
  add({"device_control", 0x78, "Storage", 0, 0x7fff});
  add({"link_capabilities", 0x7c, "Generation 4, eight lanes", kGen4x8, 0}, 0x3ff);
  add({"link_status", 0x80, "Generation 4, eight lanes", kGen4x8 << 16, 0xffff});
  add({"extended_capabilities", 0x100, "None are listed", 0, 0});

  add({"resizable_bar", 0x40c, "Storage; sizes are the netlist's", 0, kAll, 2});
  add({"gen3_related", 0x890, "Storage"});
  add({"gen3_equalisation", 0x8a8, "Storage"});
  unlock_ = &add({"unlock", 0x8bc, "Bit 0 lets the chip write read-only fields"});
  add({"bar_masks", 0x10'0010, "Storage; sizes are the netlist's", 0, kAll, 9});
}

ConfigSpace::Word& ConfigSpace::add(const RegisterSpec& spec, std::uint32_t unlockable) {
  const bool decodes = spec.offset < 0x20;
  const auto on_write = [this, place = words_.size(), unlockable, decodes](std::uint64_t value, unsigned index) {
    Word& word = words_[place];
    if ((unlock_->get() & 1) != 0 && port_.origin().agent != Origin::Agent::kHost) {
      word.set((word.get(index) & ~unlockable) | (value & unlockable), index);
    }
    if (decodes) moved_();
  };
  return words_.emplace_back(port_, spec, RegisterHooks{.on_write = on_write});
}

std::pair<ConfigSpace::Word*, ConfigSpace::Word*> ConfigSpace::add_bar(const char* low, const char* high,
                                                                       std::uint64_t offset, std::uint64_t size,
                                                                       std::uint32_t flags) {
  // The bits below the size stay zero, which is how the host learns it.
  const std::uint64_t address_bits = ~(size - 1);
  return {&add({low, offset, "A memory BAR's low half", flags, address_bits & kAll}, kBarPrefetchable),
          &add({high, offset + 4, "Its high half", 0, address_bits >> 32})};
}

std::optional<AddressRange> ConfigSpace::bar(unsigned number) const {
  if ((command_->get() & kMemorySpace) == 0) return std::nullopt;
  const auto [low, high] = number == 0 ? bar0_ : bar2_;
  const std::uint64_t base = std::uint64_t{high->get()} << 32 | (low->get() & ~kBarFlags);
  return AddressRange{base, base + ((number == 0 ? identity_.bar0_size : identity_.bar2_size) - 1)};
}

bool ConfigSpace::bus_master() const { return (command_->get() & kBusMaster) != 0; }

std::optional<ConfigSpace::Message> ConfigSpace::message(unsigned vector) const {
  const std::uint32_t granted = 1U << (msi_control_->get() >> kMsiGrantedShift & 7);
  if ((msi_control_->get() & kMsiEnable) == 0 || vector >= granted) return std::nullopt;
  return Message{std::uint64_t{msi_address_->get(1)} << 32 | (msi_address_->get(0) & ~3U),
                 (msi_data_->get() & ~(granted - 1)) | vector};
}

}  // namespace meshvp
