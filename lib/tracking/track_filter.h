// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "track.h"

#include <optional>

namespace gr::rffi {

/*!
 * \brief Joins bursts into tracks, with no regard to who is enrolled.
 *
 * It is a Kalman filter. Each trait of each track walks at random, and all carriers also
 * move at the receiver's rate, in ppm a burst. Tracks are correlated only through that
 * rate, so a burst costs one pass over them.
 */
class track_filter
{
public:
    //! Where a burst belongs.
    struct offer {
        std::optional<size_t> place, runner_up; //!< with no place, it begins a track
        std::optional<size_t> nearest;          //!< the likeliest of the old tracks
        double share;    //!< the probability of the place, between those two
        double log_odds; //!< of the burst, over those that its kind alone would give
        double carrier_evidence; //!< the same of its carrier alone, but bounded below
        bool is_surprise;        //!< a new track, or a carrier far from its own
        bool is_repeat;          //!< the last burst that joined a track joined this one
    };

    //! Each burst takes these three steps. The last returns its track's place.
    void advance();
    offer consider(const sighting& burst, const kind_model& kind) const;
    size_t accept(const offer& made, const sighting& burst, const kind_model& kind);

    //! Allow that the rate changed by about \p deviation, some bursts before \p tick.
    void doubt_rate(double deviation, uint64_t tick);

    std::vector<track> tracks;
    double moved = 0;   //!< by the receiver, since the run began
    uint64_t turns = 0; //!< how often a track was heard again after another one was

private:
    void update(track& own, const sighting& burst, const kind_model& kind);
    size_t begin_track(const sighting& burst);
    size_t divide(size_t place, const sighting& burst, const kind_model& kind);
    size_t add(const track& fresh);
    void learn_rate(const track& own, double gap, double variance);
    bool is_moving() const;

    double d_rate = 0, d_rate_variance = 0, d_moved_with_rate = 0;
    size_t d_last_joined = 0; //!< a place among the tracks
    uint64_t d_solo = 0;      //!< bursts that have joined a track since the last turn
};

} // namespace gr::rffi
