// SPDX-License-Identifier: GPL-3.0-or-later
#include "track_filter.h"

#include "standing.h"

#include <algorithm>

namespace gr::rffi {

namespace {

// A track that is often heard outbids an outlier of its own, up to this many bursts.
constexpr uint64_t most_bid = 30;
// At each of its bursts a track walks by this share of their scatter.
constexpr double walk = 0.25;
constexpr double seconds_a_day = 86400;
// The bursts that a kind's scatter counts for, and that a track's own is learned from.
constexpr double assumed_bursts = 4, scatter_memory = 30;
// Shares of the rate: its change in one burst, and the unevenness of the pauses.
constexpr double rate_walk = 0.03, unevenness = 0.5;
// One transmitter alone cannot show that the receiver moves. So that stands still when
// no tracks have taken turns for this many bursts.
constexpr uint64_t longest_solo = 8;
constexpr double least_standing = 0.25; // of a track that takes a turn
constexpr double newcomers = 0.3;       // the largest share of bursts that begin a track
// Above these odds, a new track may be an outlier of an old one.
constexpr double stray_odds = 1e-3;
constexpr double surprising = 3, farthest = 7; // deviations

//! The variance that a trait has gained since the track was last heard.
double growth(const track& own, size_t t, const sighting& burst, const kind_model& kind)
{
    const double days = std::min((burst.seconds - own.seconds) / seconds_a_day, 1.0);
    const double scatter = burst.scatter[t] * (t == 0 ? own.looseness : 1);
    return square(walk) * scatter + 2 * days * square(kind.traits[t].drift);
}

struct fit {
    double log_odds = 0;
    double squares = 0;
};

//! Of one trait: the burst's likelihood in this track, over that in any of its kind.
fit fit_of(const track& own, size_t t, const sighting& burst, const kind_model& kind)
{
    const double gap = gap_in(t, burst.value, own.mean, kind);
    if (std::isnan(gap))
        return {};
    const trait_model& trait = kind.traits[t];
    const double variance = own.variance[t] + growth(own, t, burst, kind) +
                            burst.scatter[t] * (t == 0 ? own.looseness : 1);
    const double squares = square(gap) / variance;
    if (trait.weight * squares > square(farthest))
        return { -INFINITY, squares };
    const double narrowing = (1 + square(trait.contrast)) * burst.scatter[t] / variance;
    return { trait.weight * (std::log(narrowing) - squares) / 2, squares };
}

} // namespace

track_filter::offer track_filter::consider(const sighting& burst,
                                           const kind_model& kind) const
{
    // A track bids its bursts. A newcomer may be any enrolled device, or a stranger.
    const double newcomer_bid = 2 + 1.5 * kind.devices.size();
    struct bid {
        std::optional<size_t> place;
        double odds, carrier_squares;
    } best{ {}, newcomer_bid, INFINITY }, second = best, nearest{ {}, 0, 0 };
    double bids = newcomer_bid, odds = newcomer_bid, carrier_odds = newcomer_bid;
    for (size_t place = 0; place < tracks.size(); place++) {
        const track& own = tracks[place];
        if (own.kind != burst.kind)
            continue;
        const double prior = std::min(own.count, most_bid);
        bids += prior;
        const fit carrier = fit_of(own, 0, burst, kind);
        if (!std::isfinite(carrier.log_odds))
            continue;
        carrier_odds += prior * std::exp(carrier.log_odds);
        double log_odds = carrier.log_odds;
        for (size_t t = 1; t < kind.traits.size() && std::isfinite(log_odds); t++)
            log_odds += fit_of(own, t, burst, kind).log_odds;
        bid made{ place, prior * std::exp(log_odds), carrier.squares };
        odds += made.odds;
        if (made.odds > nearest.odds)
            nearest = made;
        if (made.odds > best.odds)
            std::swap(made, best);
        if (made.odds > second.odds)
            second = made;
    }
    return { best.place,
             second.place,
             nearest.odds > stray_odds * newcomer_bid ? nearest.place : std::nullopt,
             best.odds / (best.odds + second.odds),
             std::log(odds / bids),
             std::log(newcomers + (1 - newcomers) * carrier_odds / bids),
             best.carrier_squares > square(surprising),
             best.place == d_last_joined };
}

size_t
track_filter::accept(const offer& made, const sighting& burst, const kind_model& kind)
{
    if (!made.place)
        return begin_track(burst);
    update(tracks[*made.place], burst, kind);
    return tracks[*made.place].split.are_apart() ? divide(*made.place, burst, kind)
                                                 : *made.place;
}

void track_filter::doubt_rate(double deviation, uint64_t tick)
{
    // It is noticed within about two rounds of the tracks.
    const uint64_t since = std::min<uint64_t>(tick, 2 * tracks.size() + 8);
    const double variance = square(deviation);
    for (track& own : tracks) {
        const double age = std::min(tick - own.last, since);
        own.variance[0] += variance * square(age);
        own.with_rate += variance * age;
    }
    d_moved_with_rate += variance * since;
    d_rate_variance += variance;
    d_solo = 0;
}

bool track_filter::is_moving() const
{
    return d_rate_variance > 0 && d_solo <= longest_solo;
}

void track_filter::advance()
{
    if (!is_moving())
        return;
    for (track& own : tracks) {
        own.mean[0] += d_rate;
        own.variance[0] +=
            2 * own.with_rate + d_rate_variance + square(unevenness * d_rate);
        own.with_rate += d_rate_variance;
    }
    moved += d_rate;
    d_moved_with_rate += d_rate_variance;
    d_rate_variance += square(rate_walk * d_rate);
}

void track_filter::update(track& own, const sighting& burst, const kind_model& kind)
{
    // Two tracks that lie close may be one transmitter's.
    if (const track& other = tracks[d_last_joined];
        own.last < other.last && other.count > 1 &&
        standing(own, tracks, kind) >= least_standing &&
        (other.kind != own.kind || std::isinf(fit_of(other, 0, burst, kind).log_odds))) {
        turns++;
        d_solo = 0;
    } else {
        d_solo++;
    }
    d_last_joined = &own - tracks.data();

    by_trait residual{};
    for (size_t t = 0; t < kind.traits.size(); t++) {
        if (std::isnan(burst.value[t]))
            continue;
        if (std::isnan(own.mean[t])) {
            own.mean[t] = burst.value[t];
            own.variance[t] = burst.scatter[t];
            continue;
        }
        const double gap = gap_in(t, burst.value, own.mean, kind);
        residual[t] = gap * std::sqrt(kind.traits[t].weight / burst.scatter[t]);
        own.variance[t] += growth(own, t, burst, kind);
        const double total =
            own.variance[t] + burst.scatter[t] * (t == 0 ? own.looseness : 1);
        const double gain = own.variance[t] / total;
        own.mean[t] += gain * gap;
        own.variance[t] *= 1 - gain;
        if (t > 0)
            continue;

        if (is_moving())
            learn_rate(own, gap, total);
        own.with_rate *= 1 - gain;
        const double memory = std::min(own.count + assumed_bursts, scatter_memory);
        own.looseness *= 1 + (1 - gain) * (square(gap) / total - 1) / memory;
        own.looseness = std::max(own.looseness, 1.0);
    }
    own.split.add(residual);
    own.count++;
    own.last = burst.tick;
    own.seconds = burst.seconds;
}

// From the gap of one track's carrier, which has this variance. All that is correlated
// with the rate follows it, by its regression on the rate.
void track_filter::learn_rate(const track& own, double gap, double variance)
{
    const double step = own.with_rate / variance * gap;
    const double learned = square(own.with_rate) / variance / d_rate_variance;
    for (track& other : tracks)
        if (&other != &own) {
            const double slope = other.with_rate / d_rate_variance;
            other.mean[0] += slope * step;
            other.variance[0] -= slope * other.with_rate * learned;
            other.with_rate *= 1 - learned;
        }
    moved += d_moved_with_rate / d_rate_variance * step;
    d_moved_with_rate *= 1 - learned;
    d_rate += step;
    d_rate_variance *= 1 - learned;
}

size_t track_filter::begin_track(const sighting& burst)
{
    track fresh;
    fresh.kind = burst.kind;
    fresh.mean = burst.value;
    fresh.variance = burst.scatter;
    fresh.origin = burst.value[0] - moved;
    fresh.name = fresh.born = fresh.last = burst.tick;
    fresh.seconds = burst.seconds;
    return add(fresh);
}

// Returns the place of the half that the burst is in.
size_t track_filter::divide(size_t place, const sighting& burst, const kind_model& kind)
{
    track& own = tracks[place];
    const by_trait offset = own.split.offset;
    own.split = {};
    own.held = {};
    own.looseness = 1;
    own.count /= 2;
    track other = own;
    other.name = burst.tick;
    double side = 0;
    for (size_t t = 0; t < kind.traits.size(); t++)
        if (const double gap = gap_in(t, burst.value, own.mean, kind); !std::isnan(gap)) {
            const double deviation = std::sqrt(burst.scatter[t] / kind.traits[t].weight);
            side += offset[t] * gap / deviation;
            own.mean[t] += offset[t] * deviation;
            other.mean[t] -= offset[t] * deviation;
        }
    const size_t other_place = add(other);
    return side > 0 ? place : other_place;
}

size_t track_filter::add(const track& fresh)
{
    if (tracks.size() < most_tracks) {
        tracks.push_back(fresh);
        return tracks.size() - 1;
    }

    // The longest silent goes, stray bursts first. A quarter stays open to newcomers,
    // which could otherwise never return in time.
    const auto is_regular = [](const track& own) { return own.count >= regular; };
    const size_t regulars = std::count_if(tracks.begin(), tracks.end(), is_regular);
    const auto worth = [&](const track& own) {
        return std::pair(is_regular(own) && regulars < most_tracks * 3 / 4, own.last);
    };
    const auto least =
        std::min_element(tracks.begin(), tracks.end(), [&](const auto& a, const auto& b) {
            return worth(a) < worth(b);
        });
    *least = fresh;
    return least - tracks.begin();
}

} // namespace gr::rffi
