// A C++ program that divides floats, which the minion cannot do.
#include "et/kernel.h"

int main() {
  volatile float divisor = 3;
  return static_cast<int>(1 / divisor);
}
