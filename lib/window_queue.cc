// SPDX-License-Identifier: GPL-3.0-or-later
#include "window_queue.h"
#include "levels.h"

#include <algorithm>
#include <cmath>

namespace gr::rffi {

window_queue::window_queue(const front_end_settings& settings,
                           const sample_buffer& buffer,
                           front_end_counts& counts)
    : d_window_length(settings.window_length), d_hop(settings.hop),
      d_piece_length(d_hop * settings.max_windows), d_buffer(buffer), d_counts(counts)
{
}

void window_queue::set_origin(uint64_t index,
                              const stream_position& position,
                              const conversion& plan)
{
    d_origin_index = index;
    d_origin = position;
    d_plan = plan;
}

uint64_t window_queue::add_unfinished(const burst& so_far)
{
    uint64_t start = so_far.start;
    for (; start + split_length() <= so_far.end; start += d_piece_length)
        add_piece({ start, start + d_piece_length, so_far.dc, so_far.floor_power },
                  d_piece_length / d_hop);
    return start;
}

void window_queue::add_finished(const burst& whole)
{
    burst rest = whole;
    rest.start = add_unfinished(whole);
    if (rest.start + d_window_length <= rest.end)
        add_piece(rest, (rest.end - rest.start - d_window_length) / d_hop + 1);
    else
        d_counts.too_short++;
}

void window_queue::add_piece(const burst& span, size_t windows)
{
    d_counts.bursts++;
    if (d_windows + windows > d_room) {
        d_counts.shed++;
        return;
    }
    const uint64_t count = span.end - span.start;
    float power = measure(d_buffer.at(span.start), count, span.dc).power;
    if (!std::isfinite(power))
        power = NAN;
    else if (power <= rounding_power(span.dc))
        power = 0;

    const auto in_stream = [this](uint64_t index) -> uint64_t {
        return std::llround((index - d_origin_index) * d_plan.decimation);
    };
    const stream_position place = d_origin.after(in_stream(span.start));
    window_record record;
    record.sample_start = place.sample;
    record.sample_count = in_stream(span.end) - in_stream(span.start);
    record.time_seconds = place.time_seconds;
    record.time_fraction = place.time_fraction;
    record.frequency = place.frequency;
    record.sample_rate = place.sample_rate;
    record.power_db = 10 * std::log10(power);
    record.snr_db =
        span.floor_power > 0 ? 10 * std::log10(power / span.floor_power) : NAN;
    record.recording = place.recording;
    record.windows_left = windows - 1;
    record.window_rate = place.sample_rate / d_plan.decimation;
    record.window_frequency = place.frequency + d_plan.shift;
    record.window_samples = count;
    record.retuning = place.sample < place.settled_from;
    record.hop = d_hop;
    d_pieces.push_back({ span.start, span.dc, record });
    d_windows += windows;
}

size_t window_queue::pull(gr_complex* windows, window_record* records, size_t count)
{
    count = std::min(count, d_windows);
    for (size_t n = 0; n < count; n++) {
        piece& front = d_pieces.front();
        const gr_complex* samples = d_buffer.at(front.next_window);
        std::transform(samples,
                       samples + d_window_length,
                       windows + n * d_window_length,
                       [dc = front.dc](gr_complex x) { return x - dc; });
        records[n] = front.record;
        front.next_window += d_hop;
        if (front.record.windows_left-- == 0)
            d_pieces.pop_front();
    }
    d_windows -= count;
    return count;
}

uint64_t window_queue::needed_from() const
{
    return d_pieces.empty() ? d_buffer.end() : d_pieces.front().next_window;
}

} // namespace gr::rffi
