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
    return add_full_pieces(so_far, nullptr);
}

void window_queue::add_finished(const burst& whole) { add_all_pieces(whole, nullptr); }

void window_queue::add_isolated(isolated_burst&& whole)
{
    const burst span{ 0, whole.samples.size(), whole.dc, whole.floor_power };
    add_all_pieces(span, std::make_shared<isolated_burst>(std::move(whole)));
}

uint64_t window_queue::add_full_pieces(const burst& span, const source& own)
{
    uint64_t start = span.start;
    for (; start + split_length() <= span.end; start += d_piece_length)
        add_piece({ start, start + d_piece_length, span.dc, span.floor_power },
                  d_piece_length / d_hop,
                  own);
    return start;
}

void window_queue::add_all_pieces(const burst& span, const source& own)
{
    burst rest = span;
    rest.start = add_full_pieces(span, own);
    if (rest.start + d_window_length <= rest.end)
        add_piece(rest, (rest.end - rest.start - d_window_length) / d_hop + 1, own);
    else
        count_too_short();
}

void window_queue::add_piece(const burst& span, size_t windows, const source& own)
{
    d_counts.bursts++;
    if (d_windows + windows > d_room) {
        d_counts.shed++;
        return;
    }
    const uint64_t count = span.end - span.start;
    const gr_complex* samples = samples_at(span.start, own);
    float power = measure(samples, count, span.dc).power;
    if (!std::isfinite(power))
        power = NAN;
    else if (power <= rounding_power(span.dc))
        power = 0;

    const double decimation = own ? own->decimation : d_plan.decimation;
    const auto in_stream = [&](uint64_t index) -> uint64_t {
        return own ? own->start + std::llround(index * decimation)
                   : std::llround((index - d_origin_index) * decimation);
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
    record.passband = own ? own->passband : 1;
    const float unfiltered = power + (1 - record.passband) * span.floor_power;
    record.snr_db =
        span.floor_power > 0 ? 10 * std::log10(unfiltered / span.floor_power) : NAN;
    record.recording = place.recording;
    record.windows_left = windows - 1;
    record.window_rate = place.sample_rate / decimation;
    record.window_shift = own ? own->shift * place.sample_rate : d_plan.shift;
    if (own && own->band) {
        record.burst_shift = (own->band->low + own->band->high) / 2 * place.sample_rate;
        record.bandwidth = (own->band->high - own->band->low) * place.sample_rate;
    } else {
        const auto [low, high] = occupied_band(samples, count, span.dc, span.floor_power);
        record.burst_shift = record.window_shift + (low + high) / 2 * record.window_rate;
        record.bandwidth = (high - low) * record.window_rate;
    }
    record.clipping = own ? std::min(own->clipping / clipping_unit + 0.5f, 255.0f) : 0;
    record.retuning = place.sample < place.settled_from;
    record.hop = d_hop;
    d_pieces.push_back({ span.start, span.dc, record, own });
    d_windows += windows;
}

size_t window_queue::pull(gr_complex* windows, window_record* records, size_t count)
{
    count = std::min(count, d_windows);
    for (size_t n = 0; n < count; n++) {
        piece& front = d_pieces.front();
        const gr_complex* samples = samples_at(front.next_window, front.own);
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
    return d_pieces.empty() || d_pieces.front().own ? d_buffer.end()
                                                    : d_pieces.front().next_window;
}

} // namespace gr::rffi
