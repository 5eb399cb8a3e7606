// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "receiver_term.h"

namespace gr::rffi {

//! The probability that a name, or the word stranger, needs.
inline constexpr double sure = 0.8;

/*!
 * \brief Says which device \p own is, in its belief.
 *
 * \p terms has each frame's. A device is one track, so \p tracks that are heard by turns
 * with this one compete for the devices. \p moved is the receiver's move within the run.
 */
void name_track(track& own,
                const std::vector<track>& tracks,
                const fleet& enrolled,
                const std::vector<receiver_term>& terms,
                double moved);

//! The same where carriers say nothing, from the other traits alone.
void name_without_carrier(track& own,
                          const std::vector<track>& tracks,
                          const kind_model& kind,
                          bool is_by_choice);

} // namespace gr::rffi
