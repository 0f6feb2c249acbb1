// What is left is the cost of a launch.
#include "et/kernel.h"

int64_t kernel_main(const void* arguments, const struct EtEnvironment* environment) {
  (void)arguments;
  (void)environment;
  return 0;
}
