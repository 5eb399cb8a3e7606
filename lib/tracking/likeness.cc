// SPDX-License-Identifier: GPL-3.0-or-later
#include "likeness.h"

#include "standing.h"

#include <algorithm>

namespace gr::rffi {

namespace {

// A new battery, or a move from a room to a freezer: how often, and by how many ppm.
constexpr double jump_share = 0.05, small_jump = 3, large_jump = 20;
constexpr double ruled_out = 1e-3; // odds

double normal(double gap, double variance)
{
    return std::exp(-square(gap) / (2 * variance)) / std::sqrt(2 * M_PI * variance);
}

//! What a track's mean adds to the variance of a device, which has the wander already.
double unsettled(const track& own, size_t t, const kind_model& kind)
{
    return std::max(own.variance[t] - square(kind.traits[t].wander), 0.0);
}

} // namespace

bool likeness::fits(double receiver) const
{
    return square(wrapped(gap - receiver, period)) <= room * variance;
}

double likeness::drifted(double receiver) const
{
    return other_odds * normal(wrapped(gap - receiver, period), variance);
}

double likeness::jumped(double receiver) const
{
    const auto by = [&](double ppm) {
        return normal(wrapped(gap - receiver, period), square(ppm) + 4 * variance);
    };
    return (room > 0) * jump_share * jump_odds * other_odds *
           (by(small_jump) + by(large_jump) / 2);
}

std::vector<likeness>
likenesses(const track& own, const std::vector<track>& tracks, const kind_model& kind)
{
    // Each trait of a stranger follows Student's t of 4 degrees, with the scale's log
    // kept in `widths`. The constant is its peak over that of a normal distribution.
    by_trait widths, added;
    double as_stranger = 0;
    for (size_t t = 0; t < kind.traits.size(); t++) {
        const trait_model& trait = kind.traits[t];
        added[t] = unsettled(own, t, kind);
        widths[t] = square(trait.spread) + added[t];
        if (t > 0 && !std::isnan(own.mean[t] - trait.centre))
            as_stranger +=
                trait.weight *
                (std::log(0.94) -
                 2.5 * std::log1p(square(own.mean[t] - trait.centre) / (4 * widths[t])));
    }

    std::vector<likeness> found;
    // A resident of the kind is as likely enrolled as not.
    const double prior = standing(own, tracks, kind) / kind.devices.size();
    for (size_t d = 0; d < kind.devices.size(); d++) {
        const device_model& device = kind.devices[d];
        double squares = 0, log_narrowing = 0;
        for (size_t t = 1; t < kind.traits.size(); t++)
            if (const double gap = own.mean[t] - device.mean[t]; !std::isnan(gap))
                squares +=
                    kind.traits[t].weight * square(gap) / (device.variance[t] + added[t]);
        if (squares > 4 * square(device.limit))
            continue;
        for (size_t t = 1; t < kind.traits.size(); t++)
            if (!std::isnan(own.mean[t] - device.mean[t]))
                log_narrowing += kind.traits[t].weight *
                                 std::log(widths[t] / (device.variance[t] + added[t]));
        const double odds = std::exp((log_narrowing - squares) / 2 - as_stranger);
        const double room = square(device.limit) - squares;
        if (odds > ruled_out || room > 0)
            found.push_back({ int(d),
                              own.mean[0] - device.mean[0],
                              device.variance[0] + added[0],
                              kind.period,
                              prior * odds,
                              room });
    }
    return found;
}

} // namespace gr::rffi
