// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ration.h"
#include "track_filter.h"

namespace gr::rffi {

/*!
 * \brief Finds out when the receiver begins to move, or moves at another rate.
 *
 * One burst cannot tell a new transmitter from an old one that has moved. So at a
 * surprise, copies of the filter take it for a change of rate, and run on beside the
 * leader. One that explains the next bursts clearly better takes the lead.
 */
class follower
{
public:
    //! The offer that the leader has accepted, and the place of the burst's track in it.
    std::pair<track_filter::offer, size_t>
    hear(const sighting& burst, const kind_model& kind, bool may_move);

    //! For when the devices have changed.
    void forget_beliefs();

    track_filter leader;
    uint64_t changes_of_leader = 0;

private:
    struct challenger {
        track_filter filter;
        double lead; //!< in log odds
        uint64_t first_turn, last_tick;
    };
    std::vector<challenger> d_challengers;
    double d_newcomers = 0.3; //!< the share of recent bursts that began a track
    ration d_doubts{ 256, 256 };
};

} // namespace gr::rffi
