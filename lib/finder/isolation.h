// SPDX-License-Identifier: GPL-3.0-or-later
// Cutting one burst out of the band: a shift, a filter and a decimation in one step.
#pragma once

#include "spans.h"

namespace gr::rffi {

//! Which bins make a burst's samples.
struct passband {
    int centre;     //!< the bin that becomes 0 Hz
    bin_range bins; //!< passed in full; beyond them the gain falls to 0 within a few
};

/*!
 * As much of the channel as helps. A filter blurs edges and so changes traits, so only
 * the \p neighbours, steady tones, and noise that would matter are shut out.
 */
passband passband_for(const patch& around,
                      const span& burst,
                      bin_range band,
                      const std::vector<const outline*>& neighbours);

//! The samples from the middle of the first of the frames to that of the last.
std::vector<gr_complex>
synthesise(const patch& around, frame_range frames, passband pass);

} // namespace gr::rffi
