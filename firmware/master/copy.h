// Copies between host and device, on the PCIe controller's DMA channels.
#pragma once

#include "firmware/master/queues.h"

/// The channels' sources at the peripheral PLIC.
enum DmaInterrupts { kFirstDmaSource = 16, kDmaSources = 8 };

void open_dma(void);
/// Whether a channel is free for a command with this id.
bool can_start_copy(uint16_t id);
void start_copy(const struct Request* request, const union Command* command);
/// Answers the copies that have ended.
void finish_copies(void);
