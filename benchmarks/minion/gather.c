// Table look-ups, with some bits of each float as the index.
#include "benchmarks/minion/inputs.h"

int main(void) {
  OVER_FLOATS(10, "fbci.pi f7, 0xfffc",
              "fand.pi f2, f0, f7\n"
              "fgw.ps f3, f2(%1)\n"
              "fadd.ps f1, f1, f3");
  return 0;
}
