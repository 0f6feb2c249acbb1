#include "firmware/master/copy.h"

#include "et/cache.h"
#include "firmware/common/board.h"
#include "firmware/common/devices.h"
#include "firmware/master/memory.h"

#define DMA_REGISTERS (PCIE_CONTROLLER + 0x380000)

enum { kChannels = 4, kAllChannels = (1 << kChannels) - 1, kFailedShift = 16, kListStride = 0x100 };
enum ElementFlag { kCycle = 1, kToggleCycle = 2, kLink = 4, kSignalDone = 8 };

struct ListElement {
  uint32_t flags;
  uint32_t size;
  uint64_t source;  ///< or, in a link, the next element
  uint64_t destination;
};
static_assert((kMaxCopyEntries + 1) * sizeof(struct ListElement) <= kListStride, "a list must fit");

/// One direction: its register offsets, its lists and what it is doing.
struct Engine {
  uint32_t enable;
  uint32_t doorbell;
  uint32_t status;
  uint32_t mask;
  uint32_t clear;
  uint32_t first_channel;
  uint64_t lists;
  uint32_t busy;
  struct Request requests[kChannels];
};

static struct Engine to_device = {0x2C, 0x30, 0xA0, 0xA8, 0xAC, 0x300, .lists = ET_DMA_LISTS};
static struct Engine to_host = {0xC, 0x10, 0x4C, 0x54, 0x58, 0x200, .lists = ET_DMA_LISTS + kChannels * kListStride};

static struct Engine* engine_for(uint16_t id) { return id == kEtCommandCopyToHost ? &to_host : &to_device; }

static void open_engine(const struct Engine* engine) {
  write32(DMA_REGISTERS + engine->mask, 0);
  write32(DMA_REGISTERS + engine->enable, 1);
}

void open_dma(void) {
  open_engine(&to_device);
  open_engine(&to_host);
}

bool can_start_copy(uint16_t id) { return engine_for(id)->busy != kAllChannels; }

static enum EtCopyStatus check_copy(const union Command* command, uint64_t count) {
  if (count == 0 || count > kMaxCopyEntries) return kEtCopyBadSize;
  // This firmware keeps no trace buffers of its own to copy from.
  if (command->header.flags & (kEtFlagMasterTraceBuffer | kEtFlagWorkerTraceBuffer)) return kEtCopyBadAddress;
  for (uint64_t i = 0; i < count; ++i) {
    const struct EtCopyEntry* entry = &command->copy.entries[i];
    if (entry->size == 0 || entry->size > kMaxCopyEntrySize) return kEtCopyBadSize;
    if (!is_host_dram(entry->device_address, entry->size) && !is_scratchpad(entry->device_address, entry->size)) {
      return kEtCopyBadAddress;
    }
  }
  return kEtCopyDone;
}

static void write_list(struct ListElement* list, const union Command* command, uint64_t count) {
  const bool outward = command->header.id == kEtCommandCopyToHost;
  for (uint64_t i = 0; i < count; ++i) {
    const struct EtCopyEntry* entry = &command->copy.entries[i];
    list[i] = (struct ListElement){kCycle | (i + 1 == count ? kSignalDone : 0), entry->size,
                                   outward ? entry->device_address : entry->host_bus_address,
                                   outward ? entry->host_bus_address : entry->device_address};
  }
  // The engine stops at the first element without the cycle bit.
  list[count] = (struct ListElement){.flags = kLink | kToggleCycle, .source = (uint64_t)list};
  et_evict(list, (count + 1) * sizeof *list, kEtL3);
}

void start_copy(const struct Request* request, const union Command* command) {
  const uint64_t count = (command->header.size - sizeof command->header) / sizeof(struct EtCopyEntry);
  const enum EtCopyStatus status = check_copy(command, count);
  if (status != kEtCopyDone) {
    respond_with_times(request, status, NULL);
    return;
  }

  struct Engine* engine = engine_for(command->header.id);
  uint32_t channel = 0;
  while (engine->busy >> channel & 1) ++channel;
  engine->busy |= 1U << channel;
  engine->requests[channel] = *request;

  const uint64_t list = engine->lists + channel * kListStride;
  const uint64_t registers = DMA_REGISTERS + engine->first_channel + 0x200 * channel;
  const uint32_t follow_list_with_cycle_bit_set = 0x400300;
  write_list((struct ListElement*)list, command, count);
  write32(registers, follow_list_with_cycle_bit_set);
  write32_pair(registers + 0x1C, registers + 0x20, list);
  write32(DMA_REGISTERS + engine->doorbell, channel);
}

static void finish_engine(struct Engine* engine) {
  if (engine->busy == 0) return;
  const uint32_t status = read32(DMA_REGISTERS + engine->status);
  if (status == 0) return;
  write32(DMA_REGISTERS + engine->clear, status);
  for (uint32_t channel = 0; channel < kChannels; ++channel) {
    const bool failed = status >> (kFailedShift + channel) & 1;
    if (!(engine->busy >> channel & (status >> channel | failed) & 1)) continue;
    engine->busy &= ~(1U << channel);
    respond_with_times(&engine->requests[channel], failed ? kEtCopyBusError : kEtCopyDone, NULL);
  }
}

void finish_copies(void) {
  finish_engine(&to_device);
  finish_engine(&to_host);
}
