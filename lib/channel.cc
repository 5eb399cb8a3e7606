// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/channel.h>

#include <cmath>

namespace gr::rffi {

conversion channel::from(double stream_rate, double stream_frequency) const
{
    conversion plan;
    if (std::abs(stream_rate - sample_rate) > rate_tolerance * sample_rate)
        plan.decimation = stream_rate / sample_rate;
    if (plan.decimation < 1 || plan.decimation > largest_decimation)
        return { conversion::obstacle::rate };

    if (std::abs(frequency - stream_frequency) > frequency_tolerance * sample_rate) {
        plan.shift = frequency - stream_frequency;
        if (plan.shift + band_low < -stream_rate / 2 ||
            plan.shift + band_high > stream_rate / 2)
            return { conversion::obstacle::frequency };
    }
    return plan;
}

} // namespace gr::rffi
