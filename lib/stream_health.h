// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream_tags.h"

#include <chrono>
#include <mutex>

namespace gr::rffi {

//! What the Burst Windower reports of its stream. Any thread may ask for the report.
class stream_health
{
public:
    //! Count an overflow, if \p news is of one.
    void note_break(const stream_news& news, const stream_position& expected);
    void update(const front_end& windows, const stream_position& position);

    bool report_is_due() const;
    //! End the interval that the throughput and the share of clipping are about.
    void start_interval();
    pmt::pmt_t report() const;

private:
    using clock = std::chrono::steady_clock;

    mutable std::mutex d_mutex;
    front_end_counts d_counts, d_counts_before;
    clock::time_point d_interval_start = clock::now();
    double d_throughput = 0, d_clipping = 0;
    uint64_t d_overflows = 0, d_lost_samples = 0;
    std::optional<stream_news> d_last_tags;
    stream_position d_position;
    conversion d_plan;
};

} // namespace gr::rffi
