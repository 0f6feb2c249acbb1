#pragma once

#include <stddef.h>
#include <stdint.h>

/// The CRC-32 of zlib and Ethernet, of an 8-byte aligned range whose size is a multiple of 8.
uint32_t crc32(const volatile void* data, size_t size);
