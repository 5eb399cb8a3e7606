// SPDX-License-Identifier: GPL-3.0-or-later
#include "kinship.h"

#include <cmath>

namespace gr::rffi {
namespace {

// Power ratios.
constexpr float on_depth = 16;      // a signal is on, within this of its level
constexpr float part_depth = 20;    // between the parts of one signal
constexpr float least_image = 6;    // hard clipping's third harmonic is 9 times weaker
constexpr float near_sideband = 16; // weaker than this, near a signal, may be its own
constexpr float faintest_neighbour = 300;

constexpr float most_stray_power =
    0.3f; // of a child while its parent is off, to that while it is on
constexpr int64_t edge_slack = 4; // frames
constexpr int widest_signal = channel_bins;

bool are_alike(const outline& one, const outline& other, float ratio)
{
    return std::max(one.level, other.level) < ratio * std::min(one.level, other.level);
}

bool fit_a_channel(const outline& one, const outline& other)
{
    return one.band.hull(other.band).width() <= widest_signal;
}

//! From the first frame in which it is on to the last.
frame_range extent_of(const outline& signal)
{
    const float least =
        std::min(std::max(signal.level / on_depth, 3 * signal.noise), signal.level / 2);
    frame_range frames = signal.heard.widened(edge_slack).within(signal.kept());
    while (frames.length() > 1 && signal.at(frames.first) < least)
        frames.first++;
    while (frames.length() > 1 && signal.at(frames.end - 1) < least)
        frames.end--;
    return frames;
}

float energy_in(const outline& signal, frame_range frames)
{
    float sum = 0;
    for (int64_t frame = frames.first; frame < frames.end; frame++)
        sum += signal.at(frame);
    return sum;
}

bool is_on_only_with(const outline& child, const outline& parent)
{
    // Ten times deeper, as the frame beside an edge holds the click but little else.
    const float least = std::max(parent.level / (10 * on_depth), 3 * parent.noise);
    const frame_range frames = extent_of(child);
    float energy[2] = {}, count[2] = {}; // while the parent is off, and on
    for (int64_t frame = frames.first; frame < frames.end; frame++) {
        const bool is_on =
            std::max({ parent.at(frame - 1), parent.at(frame), parent.at(frame + 1) }) >=
            least;
        energy[is_on] += child.at(frame), count[is_on]++;
    }
    return count[1] > 0 && energy[0] / std::max(count[0], frames.length() / 3.0f) <
                               most_stray_power * energy[1] / count[1];
}

//! Whether it starts or stops while the other goes on as before.
bool has_an_edge_within(const outline& signal, const outline& other)
{
    const frame_range on = extent_of(signal), kept = signal.kept();
    const float share = energy_in(signal, on) / energy_in(other, on);
    const auto goes_on_alone = [&](frame_range frames) {
        const float energy = energy_in(other, frames);
        return energy > edge_slack * other.level &&
               energy_in(signal, frames) < share * energy / 8;
    };
    return goes_on_alone({ kept.first, on.first }) || goes_on_alone({ on.end, kept.end });
}

bool keeps_time_with(const outline& signal, const outline& other)
{
    return is_on_only_with(signal, other) && !has_an_edge_within(signal, other);
}

} // namespace

bool take_turns(const outline& one, const outline& other)
{
    if (!fit_a_channel(one, other) || !are_alike(one, other, part_depth))
        return false;
    // The burst's own start and end are common to both, and are left out.
    const frame_range first = extent_of(one), second = extent_of(other);
    const frame_range frames = first.within(second)
                                   .widened(slice_frames)
                                   .within(first.hull(second).widened(-edge_slack));
    if (frames.length() < slice_frames)
        return false;
    double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (int64_t frame = frames.first; frame < frames.end; frame++) {
        const double x = one.at(frame) / one.level, y = other.at(frame) / other.level;
        a += x, b += y, aa += x * x, bb += y * y, ab += x * y;
    }
    const double n = frames.length();
    const double correlation =
        (ab - a * b / n) / std::sqrt((aa - a * a / n) * (bb - b * b / n));
    // Chance gives a few frames any correlation, and a keyed carrier has few independent.
    return correlation < -0.6 && (a + b) / n > 0.5;
}

bool belong_together(const outline& ended, const outline& other)
{
    if (!are_alike(ended, other, part_depth))
        return false;
    // The taper alone makes two carriers that are four bins apart share one.
    if (-ended.band.gap_to(other.band) >=
        std::min({ 2, ended.band.width(), other.band.width() }))
        return true;
    return take_turns(ended, other) ||
           (fit_a_channel(ended, other) && are_alike(ended, other, least_image) &&
            keeps_time_with(ended, other) && keeps_time_with(other, ended));
}

bool is_caused_by(const outline& child, const outline& parent, int bins)
{
    const float depth = parent.level / child.level;
    if (depth < (child.is_clipped ? 2 : least_image) || !is_on_only_with(child, parent))
        return false;
    // Clipping throws products all over the band, which move as the parent does.
    if (child.is_clipped || !has_an_edge_within(child, parent))
        return true;
    // Sidebands come and go with the payload, as a preamble's lines do.
    const bool is_brief = child.heard.length() < 8 * slice_frames;
    const int gap = std::min(child.band.gap_to(parent.band),
                             bins - child.band.hull(parent.band).width());
    return gap < channel_bins / 2 && energy_in(parent, child.heard) >
                                         (is_brief ? near_sideband : faintest_neighbour) *
                                             energy_in(child, child.heard);
}

} // namespace gr::rffi
