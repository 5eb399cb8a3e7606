// SPDX-License-Identifier: GPL-3.0-or-later
#include "rivals.h"

#include <algorithm>

namespace gr::rffi {

namespace {

constexpr double negligible = 0.02; // odds
constexpr size_t most_rivals = 5;
// A track that is heard this much less often than another may be its stray bursts.
constexpr double stray_ratio = 5;
constexpr double most_seniority = 30;

using candidates = std::array<candidate, belief::most_candidates>;

double rate_of(const track& own) { return own.count / (own.last - own.born + 1.0); }

//! Whether the two lie over so many \p deviations of the bursts of \p device apart.
bool are_apart(const track& own,
               const track& other,
               const kind_model& kind,
               int device,
               double deviations)
{
    double squares = 0;
    for (size_t t = 0; t < kind.traits.size(); t++) {
        const double gap = gap_in(t, own.mean, other.mean, kind);
        if (!std::isnan(gap))
            squares += kind.traits[t].weight * square(gap) /
                       std::max(kind.devices[device].scatter[t],
                                (own.variance[t] + other.variance[t]) / 2);
    }
    return squares > square(deviations);
}

bool is_much_rarer(const track& own, const track& other)
{
    return other.count > 2 && rate_of(own) * stray_ratio < rate_of(other);
}

//! Whether \p other shows that the two are not one transmitter, which \p device could be.
bool is_rival(const track& own, const track& other, const kind_model& kind, int device)
{
    return other.count > 1 && other.last >= own.born && own.last >= other.born &&
           !is_much_rarer(other, own) && are_apart(own, other, kind, device, apart);
}

//! Odds for the track that was heard before the other began, since strangers come later.
double seniority(const track& own, const track& other)
{
    const double before = (double(other.born) - own.born) * rate_of(own);
    return std::clamp(before - 1, 1.0, most_seniority);
}

//! The tracks that may be one of the same devices, and then those of theirs.
std::vector<candidates>
rivals_of(const track& own, const std::vector<track>& tracks, const kind_model& kind)
{
    std::vector<const track*> found{ &own };
    std::vector<candidates> rivals;
    for (size_t next = 0; next < found.size(); next++)
        for (const track& other : tracks) {
            if (other.kind != own.kind || rivals.size() == most_rivals)
                continue;
            bool competes = false;
            for (const candidate& mine : found[next]->held.candidates)
                for (const candidate& theirs : other.held.candidates)
                    competes |= mine.device >= 0 && mine.device == theirs.device &&
                                is_rival(own, other, kind, mine.device);
            if (!competes || std::count(found.begin(), found.end(), &other))
                continue;
            found.push_back(&other);
            rivals.push_back(other.held.candidates);
            for (candidate& each : rivals.back())
                each.odds *= seniority(other, own) / seniority(own, other);
        }
    return rivals;
}

//! The summed odds of all ways to make each rival from \p first on a stranger, or a
//! device that is not \p taken.
double ways(const std::vector<candidates>& rivals, size_t first, std::vector<int>& taken)
{
    if (first == rivals.size())
        return 1;
    double sum = ways(rivals, first + 1, taken);
    for (const auto& [device, odds] : rivals[first])
        if (device >= 0 && !std::count(taken.begin(), taken.end(), device)) {
            taken.push_back(device);
            sum += odds * ways(rivals, first + 1, taken);
            taken.pop_back();
        }
    return sum;
}

//! Keep the likeliest candidates.
void keep(candidates& kept, candidate offered)
{
    for (candidate& place : kept)
        if (offered.odds > std::max(place.odds, negligible))
            std::swap(place, offered);
}

} // namespace

posterior contest(track& own,
                  const std::vector<track>& tracks,
                  const kind_model& kind,
                  const std::vector<likeness>& likes,
                  const std::vector<double>& odds)
{
    double total = 1;
    own.held.candidates = {};
    for (size_t n = 0; n < likes.size(); n++) {
        keep(own.held.candidates, { likes[n].device, odds[n] });
        total += odds[n];
    }
    const std::vector<candidates> rivals = rivals_of(own, tracks, kind);
    std::vector<int> taken;
    const double unhindered = ways(rivals, 0, taken);
    candidate best;
    for (const auto& [device, own_odds] : own.held.candidates)
        if (device >= 0) {
            taken = { device };
            const double left = own_odds * ways(rivals, 0, taken) / unhindered;
            total += left - own_odds;
            if (left > best.odds)
                best = { device, left };
        }
    return { best.device, best.odds / total, 1 / total };
}

bool may_be_tail(const track& own,
                 const std::vector<track>& tracks,
                 const kind_model& kind)
{
    return std::any_of(tracks.begin(), tracks.end(), [&](const track& other) {
        const tracked& result = other.held.result;
        return other.kind == own.kind && result.outcome == attribution::named &&
               other.last > own.born && is_much_rarer(own, other) &&
               !are_apart(own, other, kind, result.device, 2 * apart);
    });
}

} // namespace gr::rffi
