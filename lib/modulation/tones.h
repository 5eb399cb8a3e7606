// SPDX-License-Identifier: GPL-3.0-or-later
// The frequency of a tone that is heard in many short pieces.
#pragma once

#include "baseband.h"

#include <gnuradio/rffi/modulation.h>

namespace gr::rffi {

struct reading {
    double value;
    double weight = 1; //!< in proportion to 1 / its variance
};

//! The weighted mean of those within four robust deviations of the median.
estimate robust_mean(const std::vector<reading>& readings);

/*!
 * Each piece's frequency in cycles per sample, from the phase between its two halves. The
 * pieces, of two samples or more, need not be coherent with each other.
 */
std::vector<reading> tone_frequencies(const std::vector<burst_view>& pieces);

//! The mean of the first \p count readings, less \p steady. Each has the error of one.
estimate settling(const std::vector<reading>& readings, size_t count, estimate steady);

} // namespace gr::rffi
