#pragma once

#include <systemc>

#include "models/core/units.h"

namespace meshvp {

inline sc_core::sc_time to_sc_time(Time time) { return sc_core::sc_time::from_value(time.count()); }
inline Time to_time(const sc_core::sc_time& time) { return Time{static_cast<std::int64_t>(time.value())}; }

/// SystemC's own time, from which TLM delays count.
inline Time kernel_time() { return to_time(sc_core::sc_get_curr_simcontext()->time_stamp()); }

}  // namespace meshvp
