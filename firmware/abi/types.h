// Fixed-width integers and static_assert for headers that C and C++ share. Every layout is little endian.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): the cross-compiler has no C++ library

#ifndef __cplusplus
#define static_assert _Static_assert
#endif
