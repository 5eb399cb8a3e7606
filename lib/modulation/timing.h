// SPDX-License-Identifier: GPL-3.0-or-later
// From a keyed signal's edges to its timing. All times are in samples.
#pragma once

#include <gnuradio/rffi/modulation.h>

#include <vector>

namespace gr::rffi {

struct edge {
    double time;
    bool rising;
    size_t stretch = 0; //!< where the stretch that it lies in began
};

/*!
 * Where \p values, which lie \p stride apart from time \p start, cross \p threshold. A
 * crossing counts once they are \p hysteresis beyond it. They are taken to begin on the
 * side of their first value, and a NaN ends a stretch without an edge.
 */
std::vector<edge> find_edges(const std::vector<float>& values,
                             float threshold,
                             float hysteresis,
                             double start,
                             double stride);

/*!
 * Without the glitches that noise and a neighbour's key clicks make: runs that are under
 * a fifth as long as the signal's short ones. With \p pulses_only, its gaps do not count
 * as those.
 */
std::vector<edge> without_glitches(const std::vector<edge>& edges, bool pulses_only);

//! From each rising edge to the next. A threshold's error does not change these.
std::vector<double> periods(const std::vector<edge>& edges);

//! The mean of the shortest group of like \p lengths, which any payload contains.
estimate shortest_group(std::vector<double> lengths);

//! The spacing of the grid that the edges lie on, near \p rough. Unread if there is none.
estimate grid_spacing(const std::vector<edge>& edges, double rough);

inline estimate reciprocal(estimate x)
{
    return { 1 / x.value, x.error / (x.value * x.value) };
}

} // namespace gr::rffi
