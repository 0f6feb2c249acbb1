#include "models/core/timer.h"

#include <algorithm>

#include "models/core/archive.h"
#include "models/core/model.h"
#include "models/core/sc_time.h"

namespace meshvp {

void Timer::at(Time time) {
  due_ = std::max(time, owner().now());
  owner().simulation().forget_horizon();
  if (event_) event_->cancel();
  if (due_ == kNever) return;
  if (!event_) {
    event_.emplace();
    owner().simulation().spawn([this] { serve(); });
  }
  event_->notify(to_sc_time(due_ - kernel_time()));
}

void Timer::after(Time delay) {
  const Time now = owner().now();
  at(now + std::min(delay, kNever - now));
}

void Timer::transfer(Archive& archive) {
  archive(due_);
  if (archive.restoring()) at(due_);
}

void Timer::serve() {
  for (;;) {
    while (due_ > kernel_time()) sc_core::wait(*event_);
    cancel();
    action_();
  }
}

}  // namespace meshvp
