// SPDX-License-Identifier: GPL-3.0-or-later
// Each of these says whether a burst is of its family and, if it is, fills in `found`.
// The burst is at unit power, and `found.carrier` holds the centroid of its spectrum.
#pragma once

#include "baseband.h"

#include <gnuradio/rffi/modulation.h>

namespace gr::rffi {

//! A transmitter is off in a block of so many samples that has under this power.
inline constexpr size_t pause_block = 16;
inline constexpr float pause_power = 0.1f;

//! If it \p may_be_fsk, it is refused where its gaps hold another tone.
bool read_keyed_amplitude(burst_view x, modulation& found, bool may_be_fsk);
bool read_keyed_frequency(burst_view x, modulation& found);
bool read_chirps(burst_view x, modulation& found);

} // namespace gr::rffi
