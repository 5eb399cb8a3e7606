// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "levels.h"
#include "segmenter.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace gr::rffi {

//! Treats the whole stretch as one burst, with a slow running mean for the DC.
class continuous_segmenter : public segmenter
{
public:
    continuous_segmenter(const sample_buffer& buffer, window_queue& queue)
        : d_buffer(buffer), d_queue(queue), d_start(buffer.end())
    {
    }

    void advance() override
    {
        if (!d_dc && d_buffer.end() - d_start >= survey_length)
            d_dc = finite_mean(d_buffer.at(d_start), survey_length);
        while (d_dc && d_start + d_queue.split_length() <= d_buffer.end()) {
            const uint64_t count = d_queue.split_length();
            const float weight = std::min(1.0f, float(count) / survey_length);
            *d_dc += weight * (finite_mean(d_buffer.at(d_start), count) - *d_dc);
            d_start = d_queue.add_unfinished({ d_start, d_start + count, *d_dc, NAN });
        }
    }

    void finish(bool) override
    {
        if (!d_dc)
            d_dc = finite_mean(d_buffer.at(d_start), d_buffer.end() - d_start);
        if (d_start < d_buffer.end())
            d_queue.add_finished({ d_start, d_buffer.end(), *d_dc, NAN });
    }

    uint64_t needed_from() const override { return d_start; }

private:
    const sample_buffer& d_buffer;
    window_queue& d_queue;
    uint64_t d_start;
    std::optional<gr_complex> d_dc;
};

} // namespace gr::rffi
