// An if and an else in each lane.
#include "benchmarks/minion/inputs.h"

int main(void) {
  OVER_FLOATS(8, "fbci.pi f7, 0\n fbci.ps f6, 0x3f000",
              "fltm.ps m1, f0, f7\n"
              "maskand m0, m1, m1\n"
              "fmadd.ps f1, f0, f0, f1\n"
              "masknot m0, m1\n"
              "fmul.ps f2, f0, f6\n"
              "fsub.ps f1, f1, f2\n"
              "mov.m.x m0, zero, 0xff");
  return 0;
}
