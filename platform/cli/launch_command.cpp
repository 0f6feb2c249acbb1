#include "platform/cli/device_command.h"
#include "platform/cli/kernel_argument.h"

namespace meshvp::cli {
namespace {

class LaunchCommand final : public DeviceCommand {
 public:
  void declare(Options& options) override {
    options.add(kBoardArgument, board_);
    options.add({"KERNEL", "", "The kernel's ELF file", Need::kRequired}, kernel_);
    options.handle({"--arg", "KIND:...",
                    "The kernel's next 64-bit word: in:FILE, out:BYTES:FILE, inout:FILE:FILE or u64:N. A .npy input "
                    "passes only its data",
                    Need::kOptional, true},
                   [this](const Value& value) { arguments_.emplace_back(value); });
    declare_device_options(options);
  }

  ExitStatus run() override {
    Files files{.programs = {kernel_}};
    for (const KernelArgument& argument : arguments_) {
      if (!argument.input().empty()) files.data.push_back(argument.input());
      if (!argument.output().empty()) files.results.push_back(argument.output());
    }
    shared().check_files(board_, files);
    const host::KernelImage image{kernel_};
    for (KernelArgument& argument : arguments_) argument.read_input();

    const host::Result result = boot_and_run(board_, [&](host::Device& device, const host::LaunchOptions& options) {
      return launch(device, image, options);
    });
    return conclude(result, [&](OutputFiles& outputs) {
      for (KernelArgument& argument : arguments_) {
        if (!argument.output().empty()) outputs.emplace_back(argument.output()).write(bytes_of(argument.take_output()));
      }
    });
  }

 private:
  host::Result launch(host::Device& device, const host::KernelImage& image, const host::LaunchOptions& options) {
    const host::Kernel kernel = device.load(image);
    for (KernelArgument& argument : arguments_) argument.allocate(device);
    host::Arguments words;
    for (KernelArgument& argument : arguments_) {
      const host::Arguments word = host::pack(argument.upload(device));
      words.insert(words.end(), word.begin(), word.end());
    }
    host::Result result = device.launch(kernel, words, options);
    for (KernelArgument& argument : arguments_) {
      const Verdict downloaded = host::attempt([&] { argument.download(device); });
      if (result.ok()) result.verdict = downloaded;
    }
    return result;
  }

  std::string board_;
  std::string kernel_;
  std::vector<KernelArgument> arguments_;
};

MESHVP_COMMAND(LaunchCommand, "launch", "Boot firmware, then run a kernel through the host library",
               "meshvp launch etsoc1 scale.elf --arg in:input.npy --arg out:128KiB:output.bin\n"
               "meshvp launch etsoc1 spin.elf --shires 0x1 --arg u64:5 --abort-after 100_000\n"
               "meshvp launch etsoc1 hello.elf --firmware esperanto-fw --report run.json");

}  // namespace
}  // namespace meshvp::cli
