// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_detector.h"
#include "continuous_segmenter.h"
#include "converter.h"
#include "finder/burst_finder.h"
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
    if (target)
        require_range("the channel's sample_rate", target->sample_rate, 1, 1e10);
    if (finder_rate)
        require_range("finder_rate", *finder_rate, 1, 1e10);
    return *this;
}

conversion front_end_settings::conversion_at(const stream_position& position) const
{
    if (!finder_rate)
        return target ? target->from(position.sample_rate, position.frequency)
                      : conversion{};
    conversion plan = channel{ *finder_rate, NAN, 0, 0 }.from(position.sample_rate, NAN);
    if (target && target->is_missed_by(position.sample_rate, position.frequency))
        plan.mismatch = conversion::obstacle::frequency;
    // Without the finder, nobody knows yet where a burst lies, so the judge narrows it.
    plan.decimation = uses_finder() ? plan.decimation : 1;
    return plan;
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
    front_end_counts counts{};
    converter input{};
    window_queue queue{ settings, buffer, counts };
    std::unique_ptr<segmenter> stretch{};

    void take(const gr_complex* samples, size_t count, bool last)
    {
        counts.samples += count;
        counts.clipped += count_clipped(samples, count);
        buffer.release_before(std::min(queue.needed_from(), stretch->needed_from()));
        input.push(samples, count, last, buffer);
        stretch->advance();
    }
};

front_end::front_end(const front_end_settings& settings)
    : d_state(new state{ settings.checked() })
{
}

front_end::~front_end() = default;

void front_end::begin(const stream_position& position)
{
    end(false);
    auto& [settings, buffer, counts, input, queue, stretch] = *d_state;
    require_range("sample_rate", position.sample_rate, 1, 1e10);
    const conversion plan = settings.conversion_at(position);
    queue.set_origin(buffer.end(), position, plan);
    input.begin(settings.uses_finder() ? conversion{} : plan, position.sample_rate);
    // Not the rate of a tag, which may be wild and would then set the memory held.
    const double rate =
        settings.target ? settings.target->sample_rate : settings.sample_rate;
    if (settings.uses_finder())
        stretch = std::make_unique<burst_finder>(
            buffer, queue, *settings.finder_rate, plan.decimation);
    else if (settings.segment == segment_mode::bursts)
        stretch = std::make_unique<burst_detector>(buffer, queue, rate);
    else
        stretch = std::make_unique<continuous_segmenter>(buffer, queue);
}

void front_end::push(const gr_complex* samples, size_t count)
{
    if (!d_state->stretch)
        throw std::logic_error("push() needs a begin() before it");
    d_state->take(samples, count, false);
}

void front_end::end(bool whole_file)
{
    if (!d_state->stretch)
        return;
    d_state->take(nullptr, 0, true);
    d_state->stretch->finish(whole_file);
    d_state->stretch.reset();
}

size_t front_end::windows_ready() const { return d_state->queue.size(); }

size_t front_end::pull(gr_complex* windows, window_record* records, size_t count)
{
    return d_state->queue.pull(windows, records, count);
}

void front_end::set_room(size_t windows) { d_state->queue.set_room(windows); }

const front_end_counts& front_end::counts() const { return d_state->counts; }

const front_end_settings& front_end::settings() const { return d_state->settings; }

} // namespace gr::rffi
