// SPDX-License-Identifier: GPL-3.0-or-later
// Telling a kind's residents from a flood of passers-by, or of scattered carriers.
#pragma once

#include "track.h"

#include <algorithm>

namespace gr::rffi {

/*!
 * \brief Falls from 1 where more tracks than a kind can have residents are heard about as
 * often as \p own. Most of those are then passers-by, or carriers that met by chance.
 */
inline double
standing(const track& own, const std::vector<track>& tracks, const kind_model& kind)
{
    const double residents = 2 * kind.devices.size() + 12;
    const double peers =
        std::count_if(tracks.begin(), tracks.end(), [&](const track& other) {
            return other.kind == own.kind && 2 * other.count >= own.count;
        });
    return peers > residents ? square(residents / peers) : 1;
}

//! Whether it is heard at one carrier far more often than the usual track of its kind.
inline bool stands_out(const track& own, const std::vector<track>& tracks)
{
    constexpr double least_ratio = 5, loosest = 2;
    double peers = 0, bursts = 0;
    for (const track& other : tracks)
        if (other.kind == own.kind) {
            peers++;
            bursts += other.count;
        }
    return own.looseness < loosest && own.count > least_ratio * bursts / peers;
}

} // namespace gr::rffi
