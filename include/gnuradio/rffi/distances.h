// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/api.h>

#include <cstddef>

namespace gr::rffi {

/*!
 * \brief Adds one trait's part to a burst's squared distance from each of \p count
 * devices:
 *
 *     squares[d] += weights[d] (value - means[d])^2 / (variance + variances[d]).
 *
 * With a \p period above 0, the difference is taken round a circle of that length.
 */
RFFI_API void add_squared_deviations(double value,
                                     double variance,
                                     double period,
                                     const double* means,
                                     const double* variances,
                                     const double* weights,
                                     size_t count,
                                     double* squares);

} // namespace gr::rffi
