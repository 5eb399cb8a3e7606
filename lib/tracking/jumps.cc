// SPDX-License-Identifier: GPL-3.0-or-later
#include "jumps.h"

#include <algorithm>
#include <set>

namespace gr::rffi {

namespace {

constexpr double most_creep = 5;   // ppm, as of a crystal between summer and winter
constexpr double trail_odds = 0.3; // for each of its jumps within this many bursts
constexpr uint64_t trail_bursts = 1024;

/*!
 * A device that is missing while its fellows are heard has more likely jumped than fallen
 * silent. So the prior of the devices that other tracks hold, by turns with this one,
 * goes to the rest: within the kind or, if that gives more, within the whole fleet.
 */
void mark_vacancies(std::vector<likeness>& likes,
                    const track& own,
                    const std::vector<track>& tracks,
                    const fleet& enrolled)
{
    std::set<std::pair<size_t, int>> held;
    for (const track& other : tracks) {
        const tracked& result = other.held.result;
        if (&other != &own && other.last > own.born && result.device >= 0 &&
            (result.outcome == attribution::named ||
             result.outcome == attribution::ambiguous))
            held.emplace(other.kind, result.device);
    }
    const double in_kind = enrolled.kinds[own.kind].devices.size();
    const double held_in_kind = std::count_if(
        held.begin(), held.end(), [&](auto each) { return each.first == own.kind; });
    double in_fleet = 0;
    for (const kind_model& kind : enrolled.kinds)
        in_fleet += kind.devices.size();
    for (likeness& each : likes)
        if (!held.count({ own.kind, each.device }))
            each.jump_odds = std::max(in_kind / (in_kind - held_in_kind),
                                      in_fleet / (in_fleet - held.size()));
}

//! A jump is rare, so its odds fall with the trail of others that the device has left.
std::vector<double> trail_discounts(const track& own,
                                    const std::vector<track>& tracks,
                                    const kind_model& kind)
{
    std::vector<double> discounts(kind.devices.size(), 1);
    for (const track& other : tracks)
        if (other.kind == own.kind && other.held.has_jumped && other.last < own.born &&
            own.born < other.last + trail_bursts)
            discounts[other.held.first_name] *= trail_odds;
    return discounts;
}

} // namespace

void weigh_jumps(std::vector<likeness>& likes,
                 const track& own,
                 const std::vector<track>& tracks,
                 const fleet& enrolled,
                 const std::vector<receiver_term>& terms)
{
    const kind_model& kind = enrolled.kinds[own.kind];
    mark_vacancies(likes, own, tracks, enrolled);
    const std::vector<double> discounts = trail_discounts(own, tracks, kind);
    for (likeness& each : likes) {
        // A track that has crept far from where it was named has been seen not to jump.
        const double term = terms[kind.devices[each.device].frame].trusted;
        const double crept = own.crept(term, kind);
        const bool is_too_far =
            square(crept) > square(apart) * each.variance + square(most_creep);
        each.jump_odds *= is_too_far ? 0 : discounts[each.device];
    }
}

} // namespace gr::rffi
