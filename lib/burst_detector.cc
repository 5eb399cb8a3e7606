// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_detector.h"
#include "occupied_band.h"
#include "pauses.h"

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

// Lengths, in samples.
constexpr uint64_t cell_length = 32;
constexpr uint64_t edge_search = 3 * cell_length;
constexpr uint64_t closing_gap = 128;
constexpr uint64_t carrier_test_length = 256;
constexpr uint64_t quiet_kept = 1024; // from before a burst, to show the floor's spectrum

// Power ratios to the floor.
constexpr float holding_ratio = 2;
constexpr float smallest_step = 1.4f;
constexpr float largest_bare_step = 40; // a higher noise-like plateau may be OFDM
constexpr float swing_depth =
    10; // the least ratio of a burst to the swing of DC after it

bool is_zero_fill(const gr_complex* cell)
{
    return std::all_of(cell, cell + cell_length, [](gr_complex x) { return x == 0.0f; });
}

} // namespace

burst_detector::burst_detector(const sample_buffer& buffer,
                               window_queue& queue,
                               double sample_rate)
    : d_buffer(buffer), d_queue(queue), d_first(buffer.end()),
      d_keyed_gap(keyed_gap_seconds * sample_rate),
      d_longest_burst(longest_burst_seconds * sample_rate), d_cursor(d_first),
      d_earliest(d_first)
{
}

void burst_detector::advance()
{
    if (!d_surveyed) {
        if (d_buffer.end() - d_first < survey_length)
            return;
        if (const auto survey = survey_floor(d_buffer.at(d_first), survey_length))
            d_floor = noise_floor(*survey);
        d_surveyed = true;
    }
    read_cells();
}

void burst_detector::finish(bool whole_file)
{
    const uint64_t end = d_buffer.end();
    if (end == d_first)
        return;
    bool may_be_ready_cut = false, shows_floor = true;
    if (!d_surveyed) {
        const auto survey = survey_floor(d_buffer.at(d_first), end - d_first);
        if (survey)
            d_floor = noise_floor(*survey);
        may_be_ready_cut = whole_file;
        shows_floor = survey && survey->shows_floor();
    }
    if (may_be_ready_cut && !shows_floor) {
        const gr_complex mean = finite_mean(d_buffer.at(d_first), end - d_first);
        d_queue.add_finished(after_frames({ d_first, end, mean, NAN }));
        return;
    }
    // Closing a burst can send the cursor back.
    for (read_cells(); d_burst; read_cells()) {
        if (d_loud)
            d_burst->end = end;
        close_burst();
    }
}

uint64_t burst_detector::needed_from() const
{
    const uint64_t start = d_burst ? d_burst->start : earliest_start();
    return start - std::min(quiet_kept, start - d_earliest);
}

uint64_t burst_detector::earliest_start() const
{
    return d_cursor - std::min(edge_search, d_cursor - d_earliest);
}

void burst_detector::read_cells()
{
    while (d_cursor + cell_length <= d_buffer.end()) {
        read_cell();
        if (d_burst && !d_loud)
            wait_out_gap();
        if (d_burst && d_cursor >= d_burst->next_review)
            review_long_burst();
    }
}

void burst_detector::read_cell()
{
    const gr_complex* samples = d_buffer.at(d_cursor);
    // Zeros that stand in for lost samples say nothing of the floor or the DC.
    const bool filled = is_zero_fill(samples);
    const level cell = filled ? level{} : measure(samples, cell_length, d_floor.dc());
    // A strong burst can push the receiver's DC aside, which then creeps back.
    const float variance = cell.power - std::norm(cell.mean);
    const bool is_swing = cell.power > holding_ratio * d_floor.ceiling() &&
                          variance <= holding_ratio * d_floor.ceiling() &&
                          cell.power * swing_depth < d_peak_power &&
                          d_cursor < d_swings_until;
    const float own_power = is_swing ? variance : cell.power;
    const float power = (own_power + d_previous_power) / 2;
    d_previous_power = own_power;
    d_cursor += cell_length;

    // Written so that damaged samples are loud: they then get a verdict that says so.
    d_loud = !(power <= (d_loud ? holding_ratio : opening_ratio) * d_floor.ceiling());
    if (d_loud) {
        d_peak_power = std::max(d_burst ? d_peak_power : 0, power);
        d_swings_until = d_cursor + survey_length;
    }
    if (d_loud && !d_burst) {
        const uint64_t start = find_edge(earliest_start(), d_cursor, d_floor.dc());
        d_burst = open_burst{ start, start, d_cursor, d_cursor + survey_length };
    } else if (d_loud) {
        d_burst->end = d_cursor;
    } else if (!d_burst && !filled && !is_swing) {
        d_floor.follow(cell);
    }
}

void burst_detector::wait_out_gap()
{
    const uint64_t gap = d_cursor - d_burst->end;
    // Only a plain carrier earns the long wait: modulated bursts from two devices can
    // follow each other closely, and must not be joined.
    if (gap == closing_gap && !d_burst->keyed) {
        const uint64_t count =
            std::min(carrier_test_length, d_burst->end - d_burst->start);
        d_burst->keyed = is_plain_carrier(
            d_buffer.at(d_burst->end - count), count, d_floor.dc(), d_floor.power());
    }
    if (gap >= closing_gap && (!d_burst->keyed || gap >= d_keyed_gap))
        close_burst();
}

void burst_detector::review_long_burst()
{
    d_burst->next_review += survey_length;
    if (restart_if_floor_rose(true))
        return;
    if (const uint64_t rest = after_frames(span(d_burst->start, d_burst->end)).start;
        rest > d_burst->start)
        d_earliest = d_burst->opened = d_burst->start = rest;
    if (d_cursor - d_burst->opened < d_longest_burst) {
        // The last survey_length samples stay, since a step may have begun among them.
        if (d_burst->end > d_burst->start + survey_length)
            d_burst->start = d_queue.add_unfinished(
                span(d_burst->start, d_burst->end - survey_length));
        return;
    }
    // A signal that never leaves would hide all others, so it becomes the floor.
    const auto survey = survey_burst();
    close_burst();
    if (survey)
        d_floor = noise_floor(*survey);
}

void burst_detector::close_burst()
{
    if (restart_if_floor_rose(false))
        return;
    const uint64_t lookback = std::min(edge_search, d_burst->end - d_burst->start);
    const bool sees_quiet = d_burst->end + cell_length <= d_cursor;
    const gr_complex after =
        sees_quiet ? finite_mean(d_buffer.at(d_burst->end), cell_length) : d_floor.dc();
    const bool has_swung = std::norm(after - d_floor.dc()) > d_floor.ceiling();
    const gr_complex dc = has_swung ? after : d_floor.dc();
    const burst whole =
        span(d_burst->start, find_edge(d_burst->end, d_burst->end - lookback, dc));
    if (const auto power = pulse_of_noise(whole))
        d_floor.note_pulse(*power);
    else
        d_queue.add_finished(after_frames(whole));
    d_earliest = whole.end;
    d_burst.reset();
    d_loud = false;
}

// Queues each frame that a pause follows, and returns the rest.
burst burst_detector::after_frames(burst frames)
{
    while (const auto found = find_pause(
               d_buffer.at(frames.start), frames.end - frames.start, frames.dc)) {
        d_queue.add_finished(
            { frames.start, frames.start + found->start, frames.dc, frames.floor_power });
        frames.start += std::max(found->start, found->end);
    }
    return frames;
}

// Its power, if it is only the floor's own noise, a little louder.
std::optional<float> burst_detector::pulse_of_noise(const burst& found) const
{
    const uint64_t count = found.end - found.start;
    const uint64_t before = std::min(quiet_kept, found.start - d_earliest);
    if (d_peak_power > 2 * largest_pulse * d_floor.power() || before < quiet_kept / 4)
        return {};
    const gr_complex* samples = d_buffer.at(found.start);
    const auto survey = survey_floor(samples, count);
    if (survey && survey->gaussian && survey->power < largest_pulse * d_floor.power() &&
        have_one_shape(rough_spectrum(samples, count, found.dc, 32),
                       rough_spectrum(samples - before, before, found.dc, 24)))
        return survey->power;
    return {};
}

bool burst_detector::restart_if_floor_rose(bool long_burst)
{
    if (d_cursor <= d_reread_to || d_burst->end - d_burst->start < convincing_quiet)
        return false;
    const auto survey = survey_burst();
    if (!survey || !survey->steady || !survey->gaussian ||
        survey->quiet_samples < convincing_quiet)
        return false;

    const float old_power = d_floor.power();
    const bool rose =
        survey->power + std::norm(survey->dc - d_floor.dc()) > smallest_step * old_power;
    const bool carries_burst = survey->peak_power > opening_ratio * survey->power;
    const bool bare_step =
        long_burst && (survey->power <= largest_bare_step * old_power || old_power == 0);
    if (!rose || !(carries_burst || bare_step))
        return false;
    // Noise has no pauses that reach down to the old floor, and frames of Wi-Fi do.
    if (find_pause(
            d_buffer.at(d_burst->start), d_burst->end - d_burst->start, d_floor.dc()))
        return false;

    d_floor = noise_floor(*survey);
    d_reread_to = d_cursor;
    d_earliest = d_burst->start;
    // The first whole cell, as the samples before the burst may have had another DC.
    d_cursor -= (d_cursor - d_earliest) / cell_length * cell_length;
    d_previous_power = 0;
    d_loud = false;
    d_burst.reset();
    return true;
}

std::optional<floor_survey> burst_detector::survey_burst() const
{
    // The burst's last cells lie beyond its true end, on the old floor.
    const uint64_t length = d_burst->end - d_burst->start;
    const uint64_t inner = length - std::min(length, edge_search);
    const uint64_t count = std::min(inner, survey_length);
    return survey_floor(d_buffer.at(d_burst->start + inner - count), count);
}

// The likeliest place of a burst's edge, between a point outside it and one inside.
uint64_t burst_detector::find_edge(uint64_t outside, uint64_t inside, gr_complex dc) const
{
    const bool rising = outside < inside;
    const uint64_t count = rising ? inside - outside : outside - inside;
    const gr_complex* samples = d_buffer.at(std::min(outside, inside));
    const float power = measure(samples, count, dc).power;
    if (!std::isfinite(power))
        return outside;

    const float divide = std::max(2.5f * d_floor.ceiling(), power / 100);
    return inside +
           likeliest_edge(d_buffer.at(inside), int64_t(outside - inside), dc, divide);
}

burst burst_detector::span(uint64_t start, uint64_t end) const
{
    return { start, end, d_floor.dc(), d_floor.power() };
}

} // namespace gr::rffi
