// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "track.h"

namespace gr::rffi {

//! How far the receiver moves all carriers from their enrolled places, in ppm.
struct receiver_term {
    struct point {
        double value, weight;
    };
    std::vector<point> posterior; //!< a few quantiles
    double trusted;               //!< what bursts are corrected by; NaN if nothing is
    bool is_confirmed;            //!< by two devices or more

    receiver_term plus(double step) const;
};

/*!
 * \brief From the tracks of all kinds, against the devices of one \p frame.
 *
 * Each of the \p tracks, which are among \p all, is one piece of evidence, however many
 * bursts it has. \p expected is NaN for a receiver that the frame has not met. \p moved
 * is how far it has been seen to move.
 */
receiver_term find_receiver_term(std::vector<const track*> tracks,
                                 const std::vector<track>& all,
                                 const fleet& enrolled,
                                 int frame,
                                 double expected,
                                 double moved);

} // namespace gr::rffi
