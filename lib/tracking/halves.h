// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/tracker.h>

namespace gr::rffi {

/*!
 * \brief Tells when one track holds two transmitters, as after their carriers have
 * crossed.
 *
 * It is a running 2-means of the bursts' residuals, which are in deviations. Two
 * transmitters lie at plus and minus `offset`, with little between them. One, however
 * loose, fills the middle.
 */
class halves
{
public:
    void add(const by_trait& residual);
    bool are_apart() const;

    by_trait offset{};

private:
    double d_count = 0;
    double d_size = 0, d_square = 0; //!< means of the residuals' length along the offset
    double d_side = 0;               //!< and of its sign
};

} // namespace gr::rffi
