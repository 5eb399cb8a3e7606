// SPDX-License-Identifier: GPL-3.0-or-later
#include "timing.h"
#include "tones.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::rffi {
namespace {

// Lengths in one group differ by less than this ratio. Codes use 4:3 or more.
constexpr double group_ratio = 1.14;
constexpr double edge_jitter = 1.0; // samples, which a group is wider by
constexpr size_t fewest_in_group = 3, few_lengths = 16;
constexpr double least_share_in_group = 0.06;

constexpr double most_glitch_share = 0.12;
constexpr double longest_glitch = 24; // samples: a click, through the narrowest filter

constexpr double grid_tolerance = 0.25; // of the spacing
constexpr double most_grid_steps = 12;  // between two edges of one packet
constexpr double least_share_on_grid = 0.85;

//! The sums of a straight-line fit of y to x.
struct line_fit {
    double count = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;

    void add(double a, double b)
    {
        count++, x += a, y += b, xx += a * a, xy += a * b, yy += b * b;
    }

    //! Take in points that share the slope, but have an intercept of their own.
    void pool(const line_fit& other)
    {
        if (other.count < 2)
            return;
        count += other.count - 1;
        xx += other.xx - other.x * other.x / other.count;
        xy += other.xy - other.x * other.y / other.count;
        yy += other.yy - other.y * other.y / other.count;
    }
};

} // namespace

std::vector<edge> find_edges(const std::vector<float>& values,
                             float threshold,
                             float hysteresis,
                             double start,
                             double stride)
{
    std::vector<edge> edges;
    bool high = false;
    size_t stretch = 0,
           crossed = 0; // the first value of it, and past the latest crossing
    for (size_t n = 0; n < values.size(); n++) {
        // Most values lie well on the side of the one before.
        if (n > 0 && !std::isnan(values[n - 1]) && high == (values[n - 1] > threshold))
            while (n + 1 < values.size() &&
                   (high ? values[n] > threshold : values[n] <= threshold))
                n++;
        const float value = values[n] - threshold;
        if (n == 0 || std::isnan(values[n - 1])) {
            high = value > 0, stretch = n;
            continue;
        }
        if ((value > 0) != (values[n - 1] > threshold))
            crossed = n;
        if (high ? value < -hysteresis : value > hysteresis) {
            const double overshoot =
                (values[crossed] - threshold) / (values[crossed] - values[crossed - 1]);
            high = !high;
            edges.push_back({ start + (crossed - overshoot) * stride, high, stretch });
        }
    }
    return edges;
}

std::vector<edge> without_glitches(const std::vector<edge>& edges, bool pulses_only)
{
    // Glitches may be many, but they take up little of the time.
    std::vector<double> runs;
    for (size_t n = 1; n < edges.size(); n++)
        if (edges[n].stretch == edges[n - 1].stretch &&
            (edges[n - 1].rising || !pulses_only))
            runs.push_back(edges[n].time - edges[n - 1].time);
    std::sort(runs.begin(), runs.end());
    double left = most_glitch_share * std::accumulate(runs.begin(), runs.end(), 0.0),
           least = 0;
    for (auto run = runs.begin(); run != runs.end() && left > 0; left -= *run++)
        least = std::min(*run / 5, longest_glitch);

    std::vector<edge> kept;
    for (const edge& each : edges)
        if (!kept.empty() && kept.back().stretch == each.stretch &&
            each.time - kept.back().time < least)
            kept.pop_back();
        else
            kept.push_back(each);
    return kept;
}

std::vector<double> periods(const std::vector<edge>& edges)
{
    std::vector<double> result;
    for (size_t n = 2; n < edges.size(); n++)
        if (edges[n].rising && edges[n].stretch == edges[n - 2].stretch)
            result.push_back(edges[n].time - edges[n - 2].time);
    return result;
}

estimate shortest_group(std::vector<double> lengths)
{
    std::sort(lengths.begin(), lengths.end());
    const auto end_of_group = [&](auto first) {
        return std::upper_bound(first, lengths.end(), *first * group_ratio + edge_jitter);
    };
    const double enough =
        std::max<double>(fewest_in_group, least_share_in_group * lengths.size());
    auto first = lengths.begin();
    while (first != lengths.end() && end_of_group(first) - first < enough)
        ++first;
    // Among few lengths, those passed over may be the shortest group's only members.
    if (first == lengths.end() ||
        (lengths.size() < few_lengths && *first > 1.5 * lengths[0]))
        return {};
    // The first that is full enough may hold only the group's lower tail.
    const auto limit = end_of_group(first);
    for (auto later = first; later != limit; ++later)
        if (end_of_group(later) - later > end_of_group(first) - first)
            first = later;

    std::vector<reading> group;
    std::for_each(first, end_of_group(first), [&](double x) { group.push_back({ x }); });
    return robust_mean(group);
}

estimate grid_spacing(const std::vector<edge>& edges, double rough)
{
    line_fit pooled;
    size_t on_grid = 0, tried = 0;
    // Rising and falling edges are fitted apart, since a threshold moves them apart.
    for (const bool rising : { true, false }) {
        line_fit chain;
        double origin = 0, step = 0;
        edge previous{ -INFINITY, rising };
        for (const edge& each : edges) {
            if (each.rising != rising)
                continue;
            const double steps = (each.time - previous.time) / rough;
            const bool is_near =
                steps < most_grid_steps && each.stretch == previous.stretch;
            const bool fits =
                is_near && std::abs(steps - std::rint(steps)) < grid_tolerance;
            tried += is_near, on_grid += fits;
            if (fits) {
                step += std::rint(steps);
            } else {
                pooled.pool(chain);
                chain = {}, origin = each.time, step = 0;
            }
            chain.add(step, each.time - origin);
            previous = each;
        }
        pooled.pool(chain);
    }
    if (pooled.count < 8 || on_grid < least_share_on_grid * tried)
        return {};
    const double slope = pooled.xy / pooled.xx;
    const double residual =
        std::max(pooled.yy - slope * pooled.xy, 0.0) / (pooled.count - 1);
    return { slope, std::sqrt(residual / pooled.xx) };
}

} // namespace gr::rffi
