// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "track.h"

#include <algorithm>

namespace gr::rffi {

//! A token bucket for costly work. It fills with the bursts heard, and by one a second.
class ration
{
public:
    ration(double size, double bursts_a_token)
        : d_size(size), d_bursts_a_token(bursts_a_token), d_tokens(size)
    {
    }

    bool take(const sighting& now)
    {
        const double earned = now.tick / d_bursts_a_token + now.seconds;
        d_tokens = std::min(d_tokens + earned - d_earned, d_size);
        d_earned = earned;
        if (d_tokens < 1)
            return false;
        d_tokens--;
        return true;
    }

private:
    double d_size, d_bursts_a_token, d_tokens, d_earned = 0;
};

} // namespace gr::rffi
