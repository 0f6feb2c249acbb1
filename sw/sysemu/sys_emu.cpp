// The vendor's emu::ISysEmu, served by a meshvp board. docs/vendor-runtime.md says how to use it.
#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "firmware/abi/address_map.h"
#include "sw/sysemu/card.h"

namespace meshvp::sysemu {
namespace {

void complain(const std::string& message) { fmt::print(stderr, "meshvp: {}\n", message); }

/// One thread owns the card and keeps it running. The runtime's threads hand their accesses to it.
class SysEmu final : public emu::ISysEmu {
 public:
  SysEmu(const emu::SysEmuOptions& options, const host::PcieFunction::Bars& bars, IHostListener& listener)
      : listener_{listener}, thread_{[this] { serve(); }} {
    static std::atomic<unsigned> opened = 0;
    try {
      call([&] { card_.emplace(options, bars, listener, opened++); });
      listener.pcieReady();
    } catch (...) {
      close();
      throw;
    }
  }
  SysEmu(const SysEmu&) = delete;
  SysEmu& operator=(const SysEmu&) = delete;
  ~SysEmu() override { close(); }

  std::uint32_t waitForInterrupt(std::uint32_t bitmask) override {
    std::unique_lock lock{mutex_};
    const Visit visit{*this};
    interrupted_.wait(lock, [&] { return stopped_ || (interrupts_ & bitmask) != 0; });
    const std::uint32_t arrived = interrupts_ & bitmask;
    interrupts_ &= ~arrived;
    return arrived;
  }

  void mmioRead(std::uint64_t address, std::size_t size, std::byte* dst) override {
    call([&] { card_->read(address, {dst, size}); });
  }
  void mmioWrite(std::uint64_t address, std::size_t size, const std::byte* src) override {
    call([&] { card_->write(address, {src, size}); });
  }
  void raiseDevicePuPlicPcieMessageInterrupt() override {
    call([&] { card_->ring(ET_BAR2_MASTER_DOORBELL); });
  }
  void raiseDeviceSpioPlicPcieMessageInterrupt() override {
    call([&] { card_->ring(ET_BAR2_SERVICE_DOORBELL); });
  }

  void stop() override {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
    interrupted_.notify_all();
  }
  void pause() override {
    const std::lock_guard lock{mutex_};
    paused_ = true;
  }
  void resume() override {
    const std::lock_guard lock{mutex_};
    const Visit visit{*this};
  }

 private:
  /// Made under the lock by each caller. It ends a pause, and keeps the object alive until the caller has left.
  class Visit {
   public:
    explicit Visit(SysEmu& emulator) : emulator_{emulator} {
      ++emulator_.visitors_;
      emulator_.paused_ = false;
      emulator_.work_.notify_one();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      if (--emulator_.visitors_ == 0) emulator_.left_.notify_all();
    }

   private:
    SysEmu& emulator_;
  };

  template <typename Job>
  void call(const Job& job) {
    std::unique_lock lock{mutex_};
    const Visit visit{*this};
    std::future<std::string> error = jobs_.emplace_back([&] { return attempt(job); }).get_future();
    lock.unlock();
    error.wait();
    lock.lock();
    if (const std::string message = error.get(); !message.empty()) throw emu::Exception{message};
  }

  /// Gives the error's text, or nothing. The listener hears once that the board has stopped.
  template <typename Job>
  std::string attempt(const Job& job) {
    const Verdict verdict = host::attempt(job);
    if (card_ && !failed_ && verdict.status != ExitStatus::kPassed && verdict.status != ExitStatus::kBadInput) {
      failed_ = true;
      complain(verdict.message);
      finish();
      listener_.onSysemuFatalError(verdict.message);
    }
    return verdict.message;
  }

  void serve() {
    bool idle = true;
    std::unique_lock lock{mutex_};
    for (;;) {
      work_.wait(lock, [&] { return !jobs_.empty() || closing_ || !(idle || paused_ || stopped_); });
      if (jobs_.empty() && closing_) break;
      std::deque<std::packaged_task<std::string()>> jobs = std::exchange(jobs_, {});
      lock.unlock();
      for (auto& job : jobs) job();
      idle = !card_ || failed_;
      if (!idle) attempt([&] { idle = !card_->run_slice(); });
      const std::uint32_t arrived = card_ ? card_->take_interrupts() : 0;
      lock.lock();
      interrupts_ |= arrived;
      if (arrived != 0) interrupted_.notify_all();
    }
    lock.unlock();
    if (card_ && !failed_) finish();
    card_.reset();
  }

  void finish() {
    const Verdict written = host::attempt([&] { card_->finish(); });
    if (written.status != ExitStatus::kPassed) complain(written.message);
  }

  void close() {
    SysEmu::stop();
    std::unique_lock lock{mutex_};
    left_.wait(lock, [&] { return visitors_ == 0; });
    closing_ = true;
    work_.notify_one();
    lock.unlock();
    thread_.join();
  }

  IHostListener& listener_;
  // Only the card's thread touches these two.
  std::optional<Card> card_;
  bool failed_ = false;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable interrupted_;
  std::condition_variable left_;
  std::deque<std::packaged_task<std::string()>> jobs_;
  std::uint32_t interrupts_ = 0;
  unsigned visitors_ = 0;
  bool paused_ = false;
  bool stopped_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace
}  // namespace meshvp::sysemu

namespace emu {

// NOLINTBEGIN(performance-no-int-to-ptr): the interface passes the program's pointers as numbers.
void ISysEmu::IHostListener::memoryReadFromHost(std::uint64_t address, std::size_t size, std::byte* dst) {
  std::memcpy(dst, reinterpret_cast<const void*>(address), size);
}

void ISysEmu::IHostListener::memoryWriteFromHost(std::uint64_t address, std::size_t size, const std::byte* src) {
  std::memcpy(reinterpret_cast<void*>(address), src, size);
}
// NOLINTEND(performance-no-int-to-ptr)

/// The cause is already on standard error.
void ISysEmu::IHostListener::onSysemuFatalError(const std::string& /*error*/) {}

// NOLINTBEGIN(readability-identifier-naming): the parameters keep the names that the interface declares.
std::unique_ptr<ISysEmu> ISysEmu::create(const SysEmuOptions& options, const std::array<std::uint64_t, 8>& barAddresses,
                                         IHostListener* hostListener) {
  if (hostListener == nullptr) throw Exception{"ISysEmu::create needs a host listener"};
  const meshvp::host::PcieFunction::Bars bars{barAddresses[0], 0, barAddresses[2]};
  return std::make_unique<meshvp::sysemu::SysEmu>(options, bars, *hostListener);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace emu
