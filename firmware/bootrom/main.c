// The boot ROM: brings up the PCIe link, takes the firmware from the host, checks it and starts it.
// Nothing initialises its data, so it keeps all state on the stack.
#include "firmware/abi/download.h"
#include "firmware/common/board.h"
#include "firmware/common/crc32.h"
#include "firmware/common/devices.h"
#include "firmware/common/layout.h"
#include "firmware/common/shire.h"

#define BUNDLE (ET_BAR0_TARGET + ET_BAR0_BUNDLE)
#define REPORT \
  ((volatile struct EtDownloadReport*)(ET_MAILBOX_HOST_SERVICE + ET_BAR2_DOWNLOAD_REPORT - ET_BAR2_SERVICE_DIRECTORY))

struct Bundle {
  struct EtBundleHeader header;
  struct EtBundleSegment segments[kEtMaxBundleSegments];
};

static void wait_for_bits(uint64_t address, uint32_t mask, uint32_t value) {
  while ((read32(address) & mask) != value) continue;
}

static void bring_up_link(void) {
  const uint64_t shire = 0x58200000;
  const uint64_t subsystem = 0x58400000;
  const uint32_t host_reset_released = 1U << 5;
  const uint32_t link_state_up = 0x11;
  const uint32_t memory_space_enabled = 1U << 1;
  const uint32_t msi_enabled = 1U << 16;

  wait_for_bits(shire + 0x8, host_reset_released, host_reset_released);
  write32(shire + 0x4, read32(shire + 0x4) | 1);            // controller out of reset
  write32(subsystem + 0x58, read32(subsystem + 0x58) | 1);  // train the link
  wait_for_bits(subsystem + 0xB4, 0x3F, link_state_up);
  wait_for_bits(PCIE_CONTROLLER + 0x4, memory_space_enabled, memory_space_enabled);
  wait_for_bits(PCIE_CONTROLLER + 0x50, msi_enabled, msi_enabled);
}

static void open_windows(void) {
  MASTER_DIRECTORY->status = kEtBootNotReady;
  SERVICE_DIRECTORY->status = kEtBootNotReady;
  REPORT->state = 0;
  open_host_window(kDramWindow, 0, 0, ET_BAR0_TARGET, ET_STAGING_SIZE);
  open_host_window(kMasterMailboxWindow, 2, ET_BAR2_MASTER_DIRECTORY, ET_MAILBOX_HOST_MASTER, ET_MAILBOX_SIZE);
  open_host_window(kServiceMailboxWindow, 2, ET_BAR2_SERVICE_DIRECTORY, ET_MAILBOX_HOST_SERVICE, ET_MAILBOX_SIZE);
  open_host_window(kDoorbellWindow, 2, ET_BAR2_SERVICE_DOORBELL, ET_HOST_DOORBELLS, ET_HOST_DOORBELLS_SIZE);
}

static void report(enum EtDownloadState state, enum EtDownloadError error, uint32_t segment) {
  REPORT->error = error;
  REPORT->segment = segment;
  et_fence();
  REPORT->state = state;
  send_msi(kEtMsiServiceCompletion);
}

static bool is_for_service_processor(const struct EtBundleSegment* segment) {
  return lies_in(segment->address, segment->memory_size, ET_SERVICE_SRAM_BASE, BOOTROM_DATA);
}

static enum EtDownloadError check_segment(const struct EtBundleSegment* segment) {
  const bool aligned = (segment->address | segment->offset | segment->file_size | segment->memory_size) % 8 == 0;
  const bool for_minions =
      lies_in(segment->address, segment->memory_size, ET_DRAM_BASE, ET_DRAM_BASE + ET_FIRMWARE_DRAM_SIZE);
  if (!aligned || segment->file_size > segment->memory_size || !(for_minions || is_for_service_processor(segment)) ||
      !lies_in(segment->offset, segment->file_size, 0, ET_STAGING_SIZE)) {
    return kEtDownloadBadRange;
  }
  const bool intact = crc32((const void*)(BUNDLE + segment->offset), segment->file_size) == segment->crc;
  return intact ? kEtDownloadNoError : kEtDownloadBadChecksum;
}

/// Sets `index` to the segment at fault.
static enum EtDownloadError check_bundle(const struct Bundle* bundle, uint32_t* index) {
  const struct EtBundleHeader* header = &bundle->header;
  if (header->magic != kEtBundleMagic || header->segment_count > kEtMaxBundleSegments ||
      crc32(bundle->segments, header->segment_count * sizeof bundle->segments[0]) != header->table_crc) {
    return kEtDownloadBadHeader;
  }
  bool has_entry = false;
  for (uint32_t i = 0; i < header->segment_count; ++i) {
    const struct EtBundleSegment* segment = &bundle->segments[i];
    const enum EtDownloadError error = check_segment(segment);
    if (error != kEtDownloadNoError) {
      *index = i;
      return error;
    }
    has_entry |= is_for_service_processor(segment) && header->entry - segment->address < segment->file_size;
  }
  return has_entry ? kEtDownloadNoError : kEtDownloadBadEntry;
}

static uint64_t install(const struct Bundle* bundle) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < bundle->header.segment_count; ++i) {
    const struct EtBundleSegment* segment = &bundle->segments[i];
    char* destination = (char*)segment->address;
    __builtin_memcpy(destination, (const void*)(BUNDLE + segment->offset), segment->file_size);
    __builtin_memset(destination + segment->file_size, 0, segment->memory_size - segment->file_size);
    bytes += segment->file_size;
  }
  et_evict_l1_sets(0, kEtL1Sets, kEtL3, 0);
  invalidate_instruction_cache();
  return bytes;
}

int main(void) {
  console_open(SERVICE_UART);
  bring_up_link();
  open_windows();
  console_print(SERVICE_UART, "rom: PCIe link is up, waiting for firmware\n");
  report(kEtDownloadWaiting, kEtDownloadNoError, 0);

  const struct Bundle* bundle = (const struct Bundle*)BUNDLE;
  for (;;) {
    wait_for_doorbell(kDoorbellFromHost);
    et_evict_l1_sets(0, kEtL1Sets, kEtL3, 0);  // drops what is cached of a refused bundle
    uint32_t segment = 0;
    const enum EtDownloadError error = check_bundle(bundle, &segment);
    if (error == kEtDownloadNoError) break;
    console_print(SERVICE_UART, "rom: refused the firmware: error %d in segment %u\n", error, segment);
    report(kEtDownloadRefused, error, segment);
  }

  const uint64_t bytes = install(bundle);
  console_print(SERVICE_UART, "rom: received %lu bytes in %u segments, checksums match\n", bytes,
                bundle->header.segment_count);
  int (*const entry)(void) = (int (*)(void))bundle->header.entry;
  report(kEtDownloadAccepted, kEtDownloadNoError, 0);
  return entry();
}
