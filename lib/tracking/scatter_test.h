// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "standing.h"
#include "track_filter.h"

namespace gr::rffi {

//! Whether a kind's carriers are scattered, as by Doppler. It is a cumulative-sum test.
class scatter_test
{
public:
    //! \p own is the track that the burst has joined or begun, by the offer \p made.
    void hear(const track_filter::offer& made,
              bool is_named,
              const track& own,
              const std::vector<track>& tracks,
              const kind_model& kind)
    {
        constexpr double alarm = 10, most = 30, plain = 2;
        // Scattered carriers fill the band with tracks, which a burst may join by chance.
        const auto evidence = [&] {
            return made.carrier_evidence - (1 - standing(own, tracks, kind)) / 2;
        };
        if (!made.place)
            d_sum += is_named && !is_raised ? -0.5 : 1;
        else if (!made.is_repeat && stands_out(own, tracks))
            d_sum -= alarm;
        else if (is_raised)
            d_sum -= evidence();
        else
            d_sum -= is_named || made.is_repeat ? plain : std::min(evidence(), plain);
        d_sum = std::clamp(d_sum, 0.0, most);
        is_raised = d_sum >= alarm || (is_raised && d_sum > 0);
    }

    //! Lets a few bursts lower it.
    void reopen() { d_sum = std::min(d_sum, 2.0); }

    bool is_raised = false;

private:
    double d_sum = 0;
};

} // namespace gr::rffi
