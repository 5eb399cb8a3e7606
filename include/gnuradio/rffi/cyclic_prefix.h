// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <gnuradio/rffi/api.h>

#include <cstddef>

namespace gr::rffi {

/*!
 * \brief The correlation coefficient of a burst's cyclic prefixes with what they copy.
 *
 * The products x[n + lag] conj(x[n]) are folded over symbols of \p period samples, and
 * each place in the symbol is weighed by how well it repeats. So no symbol timing is
 * needed, and samples that an echo spoils count for little. A carrier of f cycles per
 * sample gives the phase 2 pi f lag.
 */
RFFI_API gr_complex prefix_correlation(const gr_complex* x,
                                       size_t count,
                                       int lag,
                                       int period);

} // namespace gr::rffi
