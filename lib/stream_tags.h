// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/front_end.h>
#include <gnuradio/tags.h>

#include <optional>
#include <utility>

namespace gr::rffi {

//! What the tags on one sample, or one radio command, say. Ill-formed values are left
//! out.
struct stream_news {
    bool radio_tag = false;
    bool file_end = false;
    std::optional<std::pair<int32_t, uint64_t>> file_start;
    std::optional<std::pair<uint64_t, double>> time;
    std::optional<double> frequency;
    std::optional<double> sample_rate;

    void read_tag(const gr::tag_t& tag);
    void read_command(const pmt::pmt_t& command);

    //! Seconds by which this sample is later than \p expected, or NaN with no clock.
    double time_jump(const stream_position& expected) const;
    //! Whether this sample does not follow on from the last, after which came \p
    //! expected.
    bool breaks(const stream_position& expected) const;
    stream_position applied_to(stream_position position, double assumed_frequency) const;
};

} // namespace gr::rffi
