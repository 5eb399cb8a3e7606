// SPDX-License-Identifier: GPL-3.0-or-later
#include "trace_keeper.h"
#include "kinship.h"
#include "steady_tones.h"

namespace gr::rffi {
namespace {

// These bound the memory: a frame of a trace takes a kilobyte.
constexpr int64_t longest_trace = 1 << 13, most_frames_held = 1 << 18;
constexpr size_t most_open = 256, most_ended = 1024;

bool overlap_in_time(const outline& one, const outline& other)
{
    return &one != &other && one.heard.overlaps(other.heard.widened(1));
}

bool are_near(const trace& one, const trace& other)
{
    return overlap_in_time(one.shape, other.shape) &&
           one.shape.band.gap_to(other.shape.band) < channel_bins;
}

} // namespace

trace_keeper::trace_keeper(cutter bursts,
                           int bins,
                           int64_t keyed_gap,
                           int64_t longest_burst)
    : d_cutter(std::move(bursts)), d_bins(bins),
      d_keyed_gap(std::clamp<int64_t>(keyed_gap, 1, longest_trace / 4)),
      d_longest_burst(longest_burst)
{
}

void trace_keeper::take(int64_t slice,
                        peak found,
                        const std::vector<float>& power,
                        const bin_floor& floor)
{
    trace* best = nullptr;
    float best_share = 0;
    for (trace& each : d_open) {
        const bin_range band = each.shape.band;
        // A click is wide and brief, and must not tie the narrow signals under it
        // together.
        const bool is_click = found.band.width() > 3 * band.width() + 4;
        const bool was_click = band.width() > 3 * found.band.width() + 4 &&
                               each.shape.heard.length() == slice_frames;
        const float share =
            float(-band.gap_to(found.band)) / band.hull(found.band).width();
        if (share > best_share && !is_click && !was_click &&
            each.around.bins.holds(found.band.centre()))
            best = &each, best_share = share;
    }
    if (!best && d_open.size() < most_open)
        best = &d_open.emplace_back(slice, found.band, floor, d_bins);
    if (best)
        best->hear(slice, found, power, floor);
}

std::vector<bin_range> trace_keeper::end_traces(int64_t now, int64_t samples, bool all)
{
    // The weakest first, so that a signal has all its parts when it ends.
    const auto rank = [&](const trace& each) {
        return all || is_over(each, now) ? each.shape.level : INFINITY;
    };
    while (!d_open.empty()) {
        const auto next = std::min_element(
            d_open.begin(), d_open.end(), [&](const trace& a, const trace& b) {
                return rank(a) < rank(b);
            });
        if (std::isinf(rank(*next)))
            break;
        if (!dissolve(*next))
            cut(*next, samples, false);
        d_open.erase(next);
    }

    std::vector<bin_range> endless;
    const int64_t longest =
        std::min<int64_t>(longest_trace, most_frames_held / (d_open.size() + 1));
    for (auto each = d_open.begin(); each != d_open.end();) {
        bool stays = each->shape.kept().length() < longest + 2 * slice_frames;
        if (!stays && !dissolve(*each)) {
            const int64_t rest = cut(*each, samples, true);
            each->forget_before(rest);
            stays = now - each->unbroken_since < d_longest_burst;
            if (!stays)
                endless.push_back(each->shape.band);
        }
        each = stays ? std::next(each) : d_open.erase(each);
    }

    int64_t oldest = now;
    for (const trace& each : d_open)
        oldest = std::min(oldest, each.shape.heard.first);
    while (!d_ended.empty() && (d_ended.front().heard.end < oldest - slice_frames ||
                                d_ended.size() > most_ended))
        d_ended.pop_front();
    return endless;
}

bool trace_keeper::is_over(const trace& own, int64_t now) const
{
    const int64_t quiet = now - own.shape.heard.end;
    return quiet >= 2 * slice_frames && (quiet >= d_keyed_gap || !own.is_narrow());
}

std::vector<const outline*> trace_keeper::beside(const trace& own) const
{
    std::vector<const outline*> others;
    for (const trace& each : d_open)
        if (overlap_in_time(each.shape, own.shape))
            others.push_back(&each.shape);
    for (const outline& each : d_ended)
        if (overlap_in_time(each, own.shape))
            others.push_back(&each);
    return others;
}

bool trace_keeper::is_by_product(const outline& own,
                                 const std::vector<const outline*>& others) const
{
    return std::any_of(others.begin(), others.end(), [&](const outline* other) {
        return is_caused_by(own, *other, d_bins);
    });
}

bool trace_keeper::dissolve(trace& ended)
{
    if (is_by_product(ended.shape, beside(ended)))
        return true;
    for (trace& other : d_open)
        if (are_near(ended, other) && belong_together(ended.shape, other.shape) &&
            !is_by_product(other.shape, beside(other))) {
            other.join(std::move(ended));
            return true;
        }
    join_tones_near(ended);
    return false;
}

// What both of FSK's tones cause shows only against the two together.
void trace_keeper::join_tones_near(const trace& own)
{
    for (auto one = d_open.begin(); one != d_open.end(); ++one)
        for (auto other = std::next(one); are_near(*one, own) && other != d_open.end();)
            if (are_near(*other, own) && take_turns(one->shape, other->shape)) {
                one->join(std::move(*other));
                other = d_open.erase(other);
            } else {
                ++other;
            }
}

int64_t trace_keeper::cut(trace& ended, int64_t samples, bool goes_on)
{
    const std::vector<const outline*> others = beside(ended);
    std::vector<const outline*> neighbours;
    std::copy_if(others.begin(),
                 others.end(),
                 std::back_inserter(neighbours),
                 [&](const outline* other) {
                     return other->band.gap_to(ended.shape.band) >= -1 &&
                            !is_caused_by(*other, ended.shape, d_bins);
                 });
    const std::vector<float> floor = ended.around.floor;
    cancel_steady_tones(ended);
    std::vector<span> spans = find_spans(ended, d_keyed_gap);

    const frame_range kept = ended.shape.kept();
    int64_t rest = kept.end - 1;
    // A burst that has only just begun is kept whole, for the next time.
    if (goes_on && !spans.empty() &&
        spans.back().frames.end > kept.end - d_keyed_gap - slice_frames &&
        spans.back().frames.first > kept.first + kept.length() / 2) {
        rest = spans.back().frames.first - slice_frames / 4;
        spans.pop_back();
    }
    // It has had a gap, and so is traffic, and no signal that never leaves.
    if (rest < kept.end - 1 || spans.size() > 1)
        ended.unbroken_since = rest;

    for (const span& burst : spans)
        if (!is_by_product(ended.shape.part(burst.frames), others))
            d_cutter.cut(ended, burst, neighbours, samples);
    if (!spans.empty()) {
        d_has_found = true;
        d_ended.push_back(ended.shape);
    }
    ended.around.floor = floor;
    return rest;
}

} // namespace gr::rffi
