// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "track.h"

namespace gr::rffi {

//! Deviations of a device, beyond which two readings are not both its own.
inline constexpr double apart = 3;

/*!
 * \brief How like one enrolled device a track is, at any term of the receiver.
 *
 * A density is per ppm of the track's carrier, and includes the device's prior odds over
 * a stranger. The other traits enter as a ratio to their likelihood in a stranger.
 */
struct likeness {
    int device;
    double gap, variance; //!< of the carrier, with no term for the receiver
    double period;
    double other_odds;
    double room; //!< what the other traits leave of the squared limit; may be negative
    double jump_odds = 1; //!< over the usual ones, from what the other tracks show

    bool fits(double receiver) const;
    double drifted(double receiver) const; //!< its density as the device, on a usual day
    double jumped(double receiver) const;  //!< and as the device after a jump
};

//! Of each device that the other traits of \p own, one of the \p tracks, allow.
std::vector<likeness>
likenesses(const track& own, const std::vector<track>& tracks, const kind_model& kind);

//! The density of a stranger's carrier, \p gap from the centre of its kind.
inline float stranger_density(float gap, const kind_model& kind)
{
    // Most are units like the enrolled ones, by Student's t of 3 degrees. Any may be far.
    constexpr float like_units = 0.8f, widest = 400;
    const float period = kind.period, spread = kind.traits[0].spread;
    const float near = (gap - period * std::rint(gap / period)) / spread;
    const float tail = 1 + near * near / 3;
    const float anywhere = 1 / (period < widest ? period : widest);
    return like_units * 0.3676f / (spread * tail * tail) + (1 - like_units) * anywhere;
}

} // namespace gr::rffi
