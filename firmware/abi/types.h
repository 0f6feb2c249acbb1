// Fixed-width integers and static_assert for headers that C and C++ share. Every layout is little endian.
#pragma once

#ifdef __cplusplus
#include <cstdint>
#else
#include <stdint.h>
#define static_assert _Static_assert
#endif
