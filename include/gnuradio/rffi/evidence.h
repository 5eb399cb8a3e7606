// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/api.h>

#include <array>
#include <cstddef>

namespace gr::rffi {

//! The sizes that a transmitter's scatter may have, over the usual one of the trait.
inline constexpr std::array<float, 6> scatter_sizes{ 1. / 64, 1. / 16, 1. / 4, 1, 4, 16 };

//! One trait of one burst, in units of the trait's usual scatter.
struct trait_reading {
    double value;    //!< NaN if it was not read
    double variance; //!< of the measuring error
    double walk;     //!< 1 if it begins a transmission, and 0 if it is a repeat
    double drift;    //!< the variance that it is known to have gained meanwhile
};

/*!
 * \brief The log likelihood that one transmitter gave these readings, given the first.
 *
 * It is a local-level model, in which the true value m walks and each burst scatters:
 *
 *     m[i] = m[i - 1] + N(0, walk[i] s^2 + min(s, w)^2 / 8 + drift[i]),
 *     value[i] = m[i] + t(0, w^2 + variance[i]).
 *
 * Units of one model differ tenfold in s and w. So each is one of the `scatter_sizes`,
 * with the probabilities \p prior, and both are drawn again now and then, as when a
 * sensor is moved. An interacting-multiple-model Kalman filter sums over them.
 */
RFFI_API double log_evidence(const trait_reading* readings,
                             size_t count,
                             const std::array<float, scatter_sizes.size()>& prior);

} // namespace gr::rffi
