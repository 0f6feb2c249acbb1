#pragma once

#include <cstdint>

#include "firmware/abi/address_map.h"

namespace meshvp::host {

/// The harts of one shire that run kernels.
struct Workers {
  explicit Workers(std::uint64_t shire)
      : count{ET_HARTS_PER_SHIRE - (shire == ET_MASTER_SHIRE ? ET_MASTER_SHIRE_FIRMWARE_HARTS : 0U)},
        first{(shire + 1) * ET_HARTS_PER_SHIRE - count} {}

  std::uint64_t count;
  std::uint64_t first;
};

}  // namespace meshvp::host
