// SPDX-License-Identifier: GPL-3.0-or-later
// Whether two traces are one transmitter's. All that a transmitter causes begins and ends
// with its burst, and another transmitter keeps its own time.
#pragma once

#include "trace.h"

namespace gr::rffi {

//! As FSK's tones do: one is off just when the other is on.
bool take_turns(const outline& one, const outline& other);

//! Whether the two make up one signal, which must be read as a whole. \p ended has.
bool belong_together(const outline& ended, const outline& other);

//! Whether it is only a sideband, a key click, an image or a harmonic of \p parent. The
//! stream has so many \p bins, and its two edges meet.
bool is_caused_by(const outline& child, const outline& parent, int bins);

} // namespace gr::rffi
