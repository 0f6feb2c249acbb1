// How the boot ROM takes the firmware images from the host. docs/firmware.md gives the steps.
#pragma once

#include "firmware/abi/types.h"

/// Offset of the EtDownloadReport in BAR2, between the service directory and its queues.
#define ET_BAR2_DOWNLOAD_REPORT 0x1180
/// Offset of the bundle in BAR0. It may be ET_STAGING_SIZE bytes long.
#define ET_BAR0_BUNDLE 0x0

enum EtDownloadConstant {
  kEtBundleMagic = 0x4C444E42,  ///< "BNDL"
  kEtMaxBundleSegments = 32,
};

/// The ROM raises kEtMsiServiceCompletion at each change. After a refusal it takes another bundle.
enum EtDownloadState {
  kEtDownloadWaiting = 0x54494157,   ///< "WAIT"
  kEtDownloadAccepted = 0x444F4F47,  ///< "GOOD"
  kEtDownloadRefused = 0x4C494146,   ///< "FAIL"
};

enum EtDownloadError {
  kEtDownloadNoError = 0,
  kEtDownloadBadHeader = 1,    ///< magic, segment count or the table's CRC
  kEtDownloadBadRange = 2,     ///< a segment is misaligned, or lies outside the bundle or the firmware's memory
  kEtDownloadBadChecksum = 3,  ///< a segment's bytes do not match its CRC
  kEtDownloadBadEntry = 4,     ///< the entry point is not in a segment for the service processor's SRAM
};

struct EtDownloadReport {
  uint32_t state;
  uint32_t error;
  uint32_t segment;  ///< the one at fault
};

/// One loadable segment of service_processor.elf, machine.elf, master.elf or worker.elf.
/// Address, offset and both sizes are multiples of 8: pad with zeros.
struct EtBundleSegment {
  uint64_t address;
  uint32_t offset;  ///< from the start of the bundle
  uint32_t file_size;
  uint32_t memory_size;  ///< the ROM zeroes what lies past file_size
  uint32_t crc;          ///< CRC-32 (as in zlib) of the file_size bytes
};

/// `segment_count` EtBundleSegment records follow, then their bytes.
struct EtBundleHeader {
  uint32_t magic;
  uint32_t segment_count;
  uint64_t entry;      ///< of service_processor.elf
  uint32_t table_crc;  ///< CRC-32 of the EtBundleSegment records
  uint32_t reserved;
};
