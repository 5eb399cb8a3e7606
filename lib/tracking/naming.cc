// SPDX-License-Identifier: GPL-3.0-or-later
#include "naming.h"

#include "likeness.h"

#include <algorithm>
#include <set>

namespace gr::rffi {

namespace {

// A track within a device's limit has these odds at least, however crowded its kind is.
// The limit is the user's to set, by the false-reject rate.
constexpr double accepted_odds = 19;
constexpr double negligible = 0.02; // odds
constexpr size_t most_rivals = 5;
// A track that is heard this much less often than another may be its stray bursts.
constexpr double stray_ratio = 5;
constexpr double apart = 3; // deviations of a device's bursts, between two transmitters
constexpr double most_seniority = 30;
// A device that is heard alone may owe between these many ppm to the receiver.
constexpr double least_travel = 0.3, lone_reach = 15;
constexpr double most_creep = 5;   // ppm, as of a crystal between summer and winter
constexpr double trail_odds = 0.3; // for each of its jumps within this many bursts
constexpr uint64_t trail_bursts = 1024;
constexpr double least_vacancy = 2; // at which a device is missed
// A name that has stood for this many bursts has these odds of standing on.
constexpr uint64_t settled_bursts = 8;
constexpr double settled_odds = 4;

using candidates = std::array<candidate, belief::most_candidates>;

double rate_of(const track& own) { return own.count / (own.last - own.born + 1.0); }

//! Whether \p other shows that the two are not one transmitter, which \p device could be.
bool is_rival(const track& own, const track& other, const kind_model& kind, int device)
{
    if (other.count < 2 || other.last < own.born || own.last < other.born ||
        (own.count > 2 && rate_of(other) * stray_ratio < rate_of(own)))
        return false;
    double squares = 0;
    for (size_t t = 0; t < kind.traits.size(); t++) {
        const double gap = own.mean[t] - other.mean[t];
        if (!std::isnan(gap))
            squares += kind.traits[t].weight *
                       square(t ? gap : wrapped(gap, kind.period)) /
                       std::max(kind.devices[device].scatter[t],
                                (own.variance[t] + other.variance[t]) / 2);
    }
    return squares > square(apart);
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
        if (&other != &own && other.last > own.born &&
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

/*!
 * A jump is sudden and rare. So a track that has crept far from where it was named has
 * not jumped, and the odds of a jump fall with the trail of others that the device has
 * left.
 */
void discount_creeping(std::vector<likeness>& likes,
                       const track& own,
                       const std::vector<track>& tracks,
                       const kind_model& kind,
                       const std::vector<receiver_term>& terms)
{
    for (likeness& each : likes) {
        const double term = terms[kind.devices[each.device].frame].trusted;
        const double crept = wrapped(own.mean[0] - term - own.held.anchor, kind.period);
        const double trail =
            std::count_if(tracks.begin(), tracks.end(), [&](const track& other) {
                return other.kind == own.kind && other.held.first_name == each.device &&
                       other.held.has_jumped && other.last < own.born &&
                       own.born < other.last + trail_bursts;
            });
        each.jump_odds *=
            square(crept) > square(apart) * each.variance + square(most_creep)
                ? 0
                : std::pow(trail_odds, trail);
    }
}

struct posterior {
    int device = -1;
    double named = 0, stranger = 1;
};

//! \p odds has those of each of the \p likes, before any other track is considered.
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

} // namespace

void name_track(track& own,
                const std::vector<track>& tracks,
                const fleet& enrolled,
                const std::vector<receiver_term>& terms,
                double moved)
{
    const kind_model& kind = enrolled.kinds[own.kind];
    std::vector<likeness> likes = likenesses(own, tracks, kind);
    mark_vacancies(likes, own, tracks, enrolled);
    discount_creeping(likes, own, tracks, kind, terms);
    const auto frame_of = [&](const likeness& each) {
        return size_t(kind.devices[each.device].frame);
    };
    const auto as_stranger = [&](double term) {
        return stranger_density(own.mean[0] - kind.traits[0].centre - term, kind);
    };

    // Each device's probability, with the receiver's term integrated out, and then its
    // odds. The terms of two frames are independent.
    std::vector<double> odds(likes.size()), densities(likes.size());
    for (size_t frame = 0; frame < terms.size(); frame++) {
        double stranger = 0;
        for (const auto& [value, weight] : terms[frame].posterior) {
            double unenrolled = as_stranger(value), total = 0, accepted = 0;
            for (size_t n = 0; n < likes.size(); n++) {
                const likeness& each = likes[n];
                densities[n] = frame_of(each) == frame
                                   ? each.drifted(value) + each.jumped(value)
                                   : 0;
                total += densities[n];
                if (each.fits(terms[frame].trusted) && each.fits(value))
                    accepted = std::max(accepted, densities[n]);
            }
            if (accepted > 0)
                unenrolled = std::min(unenrolled, accepted / accepted_odds);
            total += unenrolled;
            stranger += weight * unenrolled / total;
            for (size_t n = 0; n < likes.size(); n++)
                odds[n] += weight * densities[n] / total;
        }
        for (size_t n = 0; n < likes.size(); n++)
            if (frame_of(likes[n]) == frame)
                odds[n] /= stranger;
    }

    // The track's earlier bursts were the same transmitter's, and count still.
    if (own.held.result.outcome == attribution::named && own.held.count >= settled_bursts)
        for (size_t n = 0; n < likes.size(); n++)
            odds[n] *= likes[n].device == own.held.result.device ? settled_odds : 1;

    const posterior found = contest(own, tracks, kind, likes, odds);
    const auto best = std::find_if(likes.begin(), likes.end(), [&](const auto& each) {
        return each.device == found.device;
    });
    const receiver_term& term = terms[best == likes.end() ? 0 : frame_of(*best)];
    belief& held = own.held;
    held.result = { own.name, attribution::adrift, found.device, term.trusted, 0 };

    // With no second device to vouch for the receiver, a track that has travelled may be
    // the device that it was, on a warming receiver. It cannot become another.
    const double travelled =
        term.is_confirmed
            ? 0
            : std::abs(wrapped(own.mean[0] - moved - own.origin, kind.period));
    const bool is_explained =
        best != likes.end() &&
        (best->fits(term.trusted) ||
         (best->drifted(term.trusted) + best->jumped(term.trusted)) * (1 - sure) >=
             as_stranger(term.trusted) * sure);
    const bool is_missed = best != likes.end() && best->jump_odds >= least_vacancy;
    if (found.stranger >= (is_explained || is_missed ? sure : 0.5)) {
        if (held.first_name < 0 || term.is_confirmed || travelled > lone_reach ||
            travelled < least_travel)
            held.result.outcome = attribution::stranger;
        return;
    }
    if (best == likes.end())
        return;
    const bool has_come_from_afar = found.device != held.first_name &&
                                    square(travelled) > square(apart) * best->variance;
    if (has_come_from_afar || !is_explained)
        return;
    held.result.outcome =
        found.named >= sure ? attribution::named : attribution::ambiguous;
    if (!best->fits(term.trusted) &&
        (found.device == held.first_name ||
         best->jumped(term.trusted) > best->drifted(term.trusted)))
        held.result.jump = wrapped(best->gap - term.trusted, kind.period);
    if (found.named >= sure && held.first_name < 0) {
        held.first_name = found.device;
        held.has_jumped = held.result.jump != 0;
        held.anchor = own.mean[0] - term.trusted;
    }
}

void name_without_carrier(track& own,
                          const std::vector<track>& tracks,
                          const kind_model& kind,
                          bool is_by_choice)
{
    // Scattered carriers make many tracks, whose number says nothing of strangers.
    const std::vector<track> none, &others = is_by_choice ? tracks : none;
    const std::vector<likeness> likes = likenesses(own, others, kind);
    double accepted = 0;
    for (const likeness& each : likes)
        accepted = std::max(accepted, each.room > 0 ? each.other_odds : 0);
    const double scale =
        is_by_choice && accepted > 0 ? std::max(accepted_odds / accepted, 1.0) : 1;
    std::vector<double> odds;
    for (const likeness& each : likes)
        odds.push_back(scale * each.other_odds);

    const posterior found = contest(own, others, kind, likes, odds);
    own.held.result = { own.name,
                        found.stranger >= sure ? attribution::stranger
                        : found.named >= sure  ? attribution::named
                        : is_by_choice         ? attribution::ambiguous
                                               : attribution::adrift,
                        found.device,
                        0,
                        0 };
}

} // namespace gr::rffi
