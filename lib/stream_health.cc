// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream_health.h"

#include <cmath>

namespace gr::rffi {
namespace {

constexpr std::chrono::seconds report_interval{ 1 };

pmt::pmt_t number_or_nil(double value)
{
    return std::isfinite(value) ? pmt::from_double(value) : pmt::PMT_NIL;
}

pmt::pmt_t name_of(conversion::obstacle mismatch)
{
    if (mismatch == conversion::obstacle::none)
        return pmt::PMT_NIL;
    return pmt::mp(mismatch == conversion::obstacle::rate ? "rate" : "frequency");
}

} // namespace

void stream_health::note_break(const stream_news& news, const stream_position& expected)
{
    if (news.file_start)
        return;
    const std::lock_guard lock(d_mutex);
    const double lost = std::round(news.time_jump(expected) * expected.sample_rate);
    if (lost > 0 && lost < 1e15) {
        d_overflows++;
        d_lost_samples += lost;
    } else if (!news.time && d_last_tags) {
        // With no clock, tags that say nothing new are the only sign.
        d_overflows +=
            (!news.frequency || news.frequency == d_last_tags->frequency) &&
            (!news.sample_rate || news.sample_rate == d_last_tags->sample_rate);
    }
    d_last_tags = news;
}

void stream_health::update(const front_end& windows, const stream_position& position)
{
    const std::lock_guard lock(d_mutex);
    d_counts = windows.counts();
    d_position = position;
    d_plan = windows.settings().conversion_at(position);
    // The finder takes the stream as it is, and decimates only the bursts.
    if (windows.settings().uses_finder())
        d_plan.decimation = 1;
}

bool stream_health::report_is_due() const
{
    return clock::now() >= d_interval_start + report_interval;
}

void stream_health::start_interval()
{
    const std::lock_guard lock(d_mutex);
    const auto now = clock::now();
    const double samples = d_counts.samples - d_counts_before.samples;
    d_throughput =
        samples / std::chrono::duration<double>(now - d_interval_start).count();
    d_clipping = samples ? (d_counts.clipped - d_counts_before.clipped) / samples : 0;
    d_counts_before = d_counts;
    d_interval_start = now;
}

pmt::pmt_t stream_health::report() const
{
    const std::lock_guard lock(d_mutex);
    const std::pair<const char*, pmt::pmt_t> entries[] = {
        { "samples", pmt::from_long(d_counts.samples) },
        { "throughput", number_or_nil(d_throughput) },
        { "bursts", pmt::from_long(d_counts.bursts) },
        { "shed", pmt::from_long(d_counts.shed) },
        { "short", pmt::from_long(d_counts.too_short) },
        { "overflows", pmt::from_long(d_overflows) },
        { "lost_samples", pmt::from_long(d_lost_samples) },
        { "clipped", pmt::from_long(d_counts.clipped) },
        { "clipping", pmt::from_double(d_clipping) },
        { "rx_rate", number_or_nil(d_position.sample_rate) },
        { "rx_freq", number_or_nil(d_position.frequency) },
        { "converted", pmt::from_bool(d_plan.shift != 0 || d_plan.decimation != 1) },
        { "mismatch", name_of(d_plan.mismatch) },
    };
    pmt::pmt_t dictionary = pmt::make_dict();
    for (const auto& [key, value] : entries)
        dictionary = pmt::dict_add(dictionary, pmt::mp(key), value);
    return dictionary;
}

} // namespace gr::rffi
