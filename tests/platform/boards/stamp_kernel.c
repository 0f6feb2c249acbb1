// Each hart writes the stamp plus its rank to a cache line of its own. A stamp of 0 never returns.
#include "et/kernel.h"

struct Arguments {
  volatile uint64_t* lines;
  uint64_t stamp;
};

int64_t kernel_main(const void* block, const struct EtEnvironment* environment) {
  const struct Arguments* arguments = block;
  const uint64_t rank = et_hart_rank(environment->shire_mask);
  do {
    arguments->lines[8 * rank] = arguments->stamp + rank;
  } while (arguments->stamp == 0);
  return 0;
}
