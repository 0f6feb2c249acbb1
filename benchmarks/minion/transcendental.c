// Sums the logistic function and the softplus, both to base 2.
#include "benchmarks/minion/inputs.h"

int main(void) {
  OVER_FLOATS(3, "fbci.ps f7, 0x3f800",
              "fexp.ps f2, f0\n"
              "fadd.ps f2, f2, f7\n"
              "frcp.ps f3, f2\n"
              "flog.ps f4, f2\n"
              "fadd.ps f1, f1, f3\n"
              "fadd.ps f1, f1, f4");
  return 0;
}
