#include "benchmarks/plain.h"
#include "et/print.h"

int main(void) {
  et_printf("result %016lx\n", run());
  return 0;
}
