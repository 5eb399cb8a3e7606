// SPDX-License-Identifier: GPL-3.0-or-later
#include "halves.h"
#include "track.h"

#include <algorithm>
#include <numeric>

namespace gr::rffi {

namespace {

constexpr double memory = 32, fewest = 16; // bursts
// Half of the distance between them, in deviations of a burst and of one half. The second
// is 1.3 for one normal distribution, and 1.7 for an even one.
constexpr double least_size = 1.5, least_ratio = 2.2;
constexpr double most_lopsided = 0.6; // a track that lags has all bursts on one side

double dot(const by_trait& a, const by_trait& b)
{
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

} // namespace

void halves::add(const by_trait& residual)
{
    const double share = 1 / std::min(++d_count, memory);
    const double side = dot(residual, offset) < 0 ? -1 : 1;
    const double size =
        side * dot(residual, offset) / std::sqrt(dot(offset, offset) + 1e-12);
    for (size_t t = 0; t < offset.size(); t++)
        offset[t] += share * (side * residual[t] - offset[t]);
    if (d_count > 1) {
        const double later_share = 1 / std::min(d_count - 1, memory);
        d_size += later_share * (size - d_size);
        d_square += later_share * (square(size) - d_square);
        d_side += later_share * (side - d_side);
    }
}

bool halves::are_apart() const
{
    return d_count >= fewest && d_size > least_size && std::abs(d_side) < most_lopsided &&
           square(d_size) > square(least_ratio) * (d_square - square(d_size));
}

} // namespace gr::rffi
