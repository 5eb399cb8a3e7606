// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_detector.h"
#include "continuous_segmenter.h"
#include "require_range.h"

#include <gnuradio/rffi/front_end.h>

#include <cmath>
#include <stdexcept>

namespace gr::rffi {
namespace {

constexpr int longest_piece = 1 << 24; // samples; a piece is held in memory

} // namespace

const front_end_settings& front_end_settings::checked() const
{
    require_range("sample_rate", sample_rate, 1, 1e10);
    require_range("window_length", window_length, 16, 4096);
    require_range("hop", hop, 1, 8192);
    require_range("max_windows", max_windows, 1, longest_piece / hop);
    return *this;
}

stream_position stream_position::after(uint64_t samples) const
{
    stream_position later = *this;
    later.sample += samples;
    if (std::isfinite(time_fraction)) {
        double seconds;
        later.time_fraction = std::modf(time_fraction + samples / sample_rate, &seconds);
        later.time_seconds += uint64_t(seconds);
    }
    return later;
}

struct front_end::state {
    const front_end_settings settings;
    sample_buffer buffer{};
    window_queue queue{ settings, buffer };
    std::unique_ptr<segmenter> stretch{};
};

front_end::front_end(const front_end_settings& settings)
    : d_state(new state{ settings.checked() })
{
}

front_end::~front_end() = default;

void front_end::begin(const stream_position& position)
{
    end(false);
    auto& [settings, buffer, queue, stretch] = *d_state;
    require_range("sample_rate", position.sample_rate, 1, 1e10);
    queue.set_origin(buffer.end(), position);
    if (settings.segment == segment_mode::bursts)
        stretch = std::make_unique<burst_detector>(buffer, queue, settings.sample_rate);
    else
        stretch = std::make_unique<continuous_segmenter>(buffer, queue);
}

void front_end::push(const gr_complex* samples, size_t count)
{
    auto& [settings, buffer, queue, stretch] = *d_state;
    if (!stretch)
        throw std::logic_error("push() needs a begin() before it");
    buffer.release_before(std::min(queue.needed_from(), stretch->needed_from()));
    buffer.append(samples, count);
    stretch->advance();
}

void front_end::end(bool whole_file)
{
    if (d_state->stretch)
        d_state->stretch->finish(whole_file);
    d_state->stretch.reset();
}

size_t front_end::windows_ready() const { return d_state->queue.size(); }

size_t front_end::pull(gr_complex* windows, window_record* records, size_t count)
{
    return d_state->queue.pull(windows, records, count);
}

uint64_t front_end::short_bursts() const { return d_state->queue.short_bursts(); }

const front_end_settings& front_end::settings() const { return d_state->settings; }

} // namespace gr::rffi
