#include <cstdint>
#include <iostream>
#include <vector>

#include "sw/host/device.h"

using namespace meshvp::host;

int main() try {
  std::vector<float> values(10'000, 1.5F);
  const std::uint64_t bytes = values.size() * sizeof(float);

  Device device{"etsoc1"};
  const Kernel kernel = device.load(KERNEL_FILE);
  const Address buffer = device.allocate(bytes);
  device.copy_to_device(buffer, values.data(), bytes);
  device.launch(kernel, pack(buffer, std::uint64_t{values.size()}, 4.0F)).check();
  device.copy_to_host(values.data(), buffer, bytes);
  std::cout << "first " << values.front() << ", last " << values.back() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
