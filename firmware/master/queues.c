#include "firmware/master/queues.h"

#include "firmware/common/board.h"
#include "firmware/common/crc32.h"
#include "firmware/common/devices.h"

enum QueueLayout {
  kRegionOffset = 0x100,
  kSubmissionSize = 0x440,
  kPrioritySize = 0x40,
  kCompletionSize = 0x600,
  kPriorityOffset = kSubmissionQueues * kSubmissionSize,
  kCompletionOffset = kPriorityOffset + kSubmissionQueues * kPrioritySize,
};

#define REGION (ET_MAILBOX_HOST_MASTER + kRegionOffset)

typedef uint64_t __attribute__((may_alias)) Word;

/// The host can write anything to the header, so the master keeps its own end and the capacity here.
struct Ring {
  volatile struct EtQueueHeader* header;
  uint64_t capacity;
  uint64_t position;
};

struct CommandQueue {
  struct Ring ring;
  bool has_next;
  struct EtMessageHeader next;
  uint64_t next_seen_cycle;
  uint32_t unanswered;
};

struct Directory {
  struct EtMasterDirectory fixed;
  struct EtRegion regions[2];
};

static struct CommandQueue queues[2 * kSubmissionQueues];
static struct Ring completions;
static uint32_t responses_owed;

static struct Ring ring_of(struct EtQueueSet set, uint64_t index) {
  return (struct Ring){(volatile struct EtQueueHeader*)(REGION + set.offset + index * set.size),
                       set.size - sizeof(struct EtQueueHeader), 0};
}

static volatile uint8_t* ring_byte(const struct Ring* ring, uint64_t offset) {
  return (volatile uint8_t*)(ring->header + 1) + (ring->position + offset) % ring->capacity;
}

/// The bytes from the master's end of the ring up to the host's.
static uint64_t distance_to(const struct Ring* ring, uint64_t host_position) {
  return (host_position % ring->capacity + ring->capacity - ring->position) % ring->capacity;
}

static void read_ring(const struct Ring* ring, void* data, uint64_t size) {
  uint64_t done = 0;
  if (ring->position % sizeof(Word) == 0) {
    for (; done + sizeof(Word) <= size; done += sizeof(Word)) {
      *(Word*)((uint8_t*)data + done) = *(volatile Word*)ring_byte(ring, done);
    }
  }
  for (; done < size; ++done) ((uint8_t*)data)[done] = *ring_byte(ring, done);
}

void open_queues(void) {
  const uint16_t region_size = sizeof(struct EtRegion);
  const uint32_t dram_access = kEtAccessOperationsNode | kEtAccessDmaAlign64 |
                               kMaxCopyEntries << kEtAccessDmaEntriesShift |
                               kMaxCopyEntrySize / kEtDmaEntrySizeUnit << kEtAccessDmaEntrySizeShift;
  const uint16_t header_size = offsetof(struct EtMasterDirectory, doorbell);
  struct Directory directory = {
      .fixed =
          {
              .header = {header_size, kEtMasterDirectoryVersion, sizeof directory,
                         sizeof directory.regions / region_size},
              .status = kEtBootNotReady,
              .doorbell = {sizeof(struct EtMasterDirectory) - header_size, .width = 4, .value = 1,
                           .offset = ET_BAR2_MASTER_DOORBELL - ET_BAR2_SERVICE_DOORBELL},
              .submission = {0, kSubmissionQueues, kSubmissionSize},
              .completion = {kCompletionOffset, 1, kCompletionSize},
              .priority = {kPriorityOffset, kSubmissionQueues, kPrioritySize},
          },
      .regions =
          {
              {region_size, kEtMasterRegionQueues, 2, kEtAccessMappable, ET_BAR2_MASTER_DIRECTORY + kRegionOffset,
               ET_MAILBOX_SIZE - kRegionOffset, 0},
              {region_size, kEtMasterRegionHostDram, 0, dram_access, ET_HOST_DRAM_BASE - ET_BAR0_TARGET,
               dram_end() - ET_HOST_DRAM_BASE, ET_HOST_DRAM_BASE},
          },
  };
  directory.fixed.crc = crc32((const char*)&directory + header_size, sizeof directory - header_size);
  copy_to_mailbox(MASTER_DIRECTORY, &directory, sizeof directory);

  reset_queues(REGION, directory.fixed.submission);
  reset_queues(REGION, directory.fixed.priority);
  reset_queues(REGION, directory.fixed.completion);
  completions = ring_of(directory.fixed.completion, 0);
  for (uint32_t i = 0; i < kSubmissionQueues; ++i) {
    queues[i].ring = ring_of(directory.fixed.submission, i);
    queues[kSubmissionQueues + i].ring = ring_of(directory.fixed.priority, i);
  }
}

bool peek_command(uint32_t queue, struct EtMessageHeader* header) {
  struct CommandQueue* from = &queues[queue];
  if (!from->has_next) {
    const uint64_t waiting = distance_to(&from->ring, from->ring.header->head);
    if (waiting == 0) return false;
    et_fence();
    __attribute__((aligned(8))) struct EtMessageHeader next;
    read_ring(&from->ring, &next, sizeof next);
    if (next.size < sizeof next || next.size > waiting) {
      // There is no telling where the next command starts, so all that waits counts as one unknown command.
      next = (struct EtMessageHeader){.size = waiting, .tag = next.tag};
    }
    from->has_next = true;
    from->next = next;
    from->next_seen_cycle = et_cycles();
  }
  *header = from->next;
  return true;
}

struct Request take_command(uint32_t queue, union Command* command) {
  struct CommandQueue* from = &queues[queue];
  struct Ring* ring = &from->ring;
  __builtin_memset(command, 0, sizeof *command);
  read_ring(ring, command, from->next.size < sizeof *command ? from->next.size : sizeof *command);
  command->header = from->next;
  ring->position = (ring->position + from->next.size) % ring->capacity;
  et_fence();
  ring->header->tail = ring->position;
  send_msi(kEtMsiMasterQueueHasRoom);

  from->has_next = false;
  ++from->unanswered;
  ++responses_owed;
  return (struct Request){from->next, queue, from->next_seen_cycle, et_cycles()};
}

bool can_take_command(void) {
  const uint64_t room = distance_to(&completions, completions.header->tail + completions.capacity - 1);
  return room >= (responses_owed + 1) * kMaxResponseSize;
}

uint32_t unanswered_commands(uint32_t queue) { return queues[queue].unanswered; }

static void send(const struct Request* request, void* message, uint16_t size, uint16_t tag, uint16_t id) {
  *(struct EtMessageHeader*)message = (struct EtMessageHeader){size - sizeof(struct EtMessageHeader), tag, id, 0};
  for (uint64_t done = 0; done < size; done += sizeof(Word)) {
    *(volatile Word*)ring_byte(&completions, done) = *(const Word*)((const uint8_t*)message + done);
  }
  completions.position = (completions.position + size) % completions.capacity;
  et_fence();
  completions.header->head = completions.position;
  send_msi(kEtMsiMasterCompletion);
  --queues[request->queue].unanswered;
  --responses_owed;
}

void respond(const struct Request* request, void* response, uint16_t size) {
  send(request, response, size, request->header.tag, request->header.id + 1);
}

void respond_with_status(const struct Request* request, uint32_t status) {
  __attribute__((aligned(8))) struct EtStatusResponse response = {.status = status};
  respond(request, &response, sizeof response);
}

void respond_with_times(const struct Request* request, uint32_t status, const struct EtLaunchFailure* failure) {
  struct {
    struct EtTimedResponse times;
    struct EtLaunchFailure failure;
  } response = {{.start_cycle = request->seen_cycle,
                 .run_cycles = et_cycles() - request->start_cycle,
                 .wait_cycles = request->start_cycle - request->seen_cycle,
                 .status = status},
                failure != NULL ? *failure : (struct EtLaunchFailure){0}};
  respond(request, &response, failure != NULL ? sizeof response : sizeof response.times);
}

void respond_unknown(const struct Request* request) {
  struct EtFirmwareErrorEvent event = {.detail = request->header.tag, .kind = kEtErrorUnknownCommand};
  send(request, &event, sizeof event, kEtEventTag, kEtEventFirmwareError);
}
