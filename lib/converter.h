// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "resampler.h"
#include "sample_buffer.h"
#include "shifter.h"

#include <gnuradio/rffi/channel.h>

#include <optional>

namespace gr::rffi {

//! Carries out a conversion on the way into the sample buffer.
class converter
{
public:
    void begin(const conversion& plan, double stream_rate)
    {
        d_shifter.reset();
        if (plan.shift != 0)
            d_shifter.emplace(plan.shift / stream_rate);
        // The filters are kept, since a folder may hold thousands of short files.
        if (plan.decimation == 1)
            d_resampler.reset();
        else if (!d_resampler || d_resampler->decimation() != plan.decimation)
            d_resampler.emplace(plan.decimation);
    }

    void push(const gr_complex* samples, size_t count, bool last, sample_buffer& buffer)
    {
        const auto pass_through = [&](auto& stage, std::vector<gr_complex>& out) {
            out.clear();
            stage.push(samples, count, last, out);
            samples = out.data();
            count = out.size();
        };
        if (d_shifter)
            pass_through(*d_shifter, d_shifted);
        if (d_resampler)
            pass_through(*d_resampler, d_resampled);
        buffer.append(samples, count);
    }

private:
    std::optional<shifter> d_shifter;
    std::optional<resampler> d_resampler;
    std::vector<gr_complex> d_shifted, d_resampled;
};

} // namespace gr::rffi
