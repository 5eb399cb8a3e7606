// SPDX-License-Identifier: GPL-3.0-or-later
#include "naming.h"

#include "jumps.h"
#include "rivals.h"

#include <algorithm>

namespace gr::rffi {

namespace {

// A track within a device's limit has these odds at least, however crowded its kind is.
// The limit is the user's to set, by the false-reject rate.
constexpr double accepted_odds = 19;
// A device that is heard alone may owe between these many ppm to the receiver.
constexpr double least_travel = 0.3, lone_reach = 15;
constexpr double least_creep = 2;   // deviations of a device's carrier
constexpr double least_vacancy = 2; // at which a device is missed
// A name that has stood for this many bursts has these odds of standing on.
constexpr uint64_t settled_bursts = 8;
constexpr double settled_odds = 4;

} // namespace

void name_track(track& own,
                const std::vector<track>& tracks,
                const fleet& enrolled,
                const std::vector<receiver_term>& terms,
                double moved)
{
    const kind_model& kind = enrolled.kinds[own.kind];
    std::vector<likeness> likes = likenesses(own, tracks, kind);
    weigh_jumps(likes, own, tracks, enrolled, terms);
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
            held.result.outcome = may_be_tail(own, tracks, kind) ? attribution::ambiguous
                                                                 : attribution::stranger;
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
    // Single bursts leave the limit before their track's mean does, so a track that has
    // been seen to creep is followed from nearer in.
    const double crept = own.crept(term.trusted, kind);
    const bool is_outside = !best->fits(term.trusted);
    if (found.device == held.first_name
            ? is_outside || square(crept) > square(least_creep) * best->variance
            : is_outside && best->jumped(term.trusted) > best->drifted(term.trusted))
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
