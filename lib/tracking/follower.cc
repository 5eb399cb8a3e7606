// SPDX-License-Identifier: GPL-3.0-or-later
#include "follower.h"

#include <algorithm>
#include <tuple>

namespace gr::rffi {

namespace {

// Changes of rate, in ppm a burst. Each serves for a decade about itself.
constexpr double rate_changes[] = { 0.003, 0.03, 0.3 };
// Log odds: of a change at any one surprise, and of a challenger that is given up.
constexpr double prior = -6, hopeless = -14;
constexpr uint64_t fewest_turns = 3; // that must bear a change out
constexpr size_t most_challengers = 6;
constexpr double newcomer_memory = 32; // bursts
constexpr double most_newcomers = 0.7; // a share of them

} // namespace

std::pair<track_filter::offer, size_t>
follower::hear(const sighting& burst, const kind_model& kind, bool may_move)
{
    leader.advance();
    for (challenger& each : d_challengers)
        each.filter.advance();

    track_filter::offer offer = leader.consider(burst, kind);
    if (may_move && offer.is_surprise && leader.tracks.size() > 1 && d_doubts.take(burst))
        for (const double change : rate_changes) {
            const uint64_t last_tick = burst.tick + 4 * leader.tracks.size() + 16;
            d_challengers.push_back({ leader, prior, leader.turns, last_tick });
            d_challengers.back().filter.doubt_rate(change, burst.tick);
        }
    size_t place = leader.accept(offer, burst, kind);

    const track_filter::offer to_beat = offer;
    // In a flood of passers-by, a filter must not win by merely being vague.
    if (!offer.is_repeat)
        d_newcomers += (!offer.place - d_newcomers) / newcomer_memory;
    const double share = std::min(d_newcomers, most_newcomers);
    const auto among_newcomers = [&](const track_filter::offer& made) {
        return std::log(share + (1 - share) * std::exp(made.log_odds));
    };
    double winning_lead = 0;
    challenger* winner = nullptr;
    for (challenger& each : d_challengers) {
        const track_filter::offer own = each.filter.consider(burst, kind);
        const size_t own_place = each.filter.accept(own, burst, kind);
        if (!own.is_repeat)
            each.lead += among_newcomers(own) - among_newcomers(to_beat);
        const bool is_borne_out = each.filter.turns >= each.first_turn + fewest_turns;
        if (is_borne_out && each.lead > winning_lead)
            std::tie(winner, winning_lead, offer, place) =
                std::tuple(&each, each.lead, own, own_place);
    }
    if (winner) {
        // The old leader may yet win the lead back.
        std::swap(leader, winner->filter);
        winner->lead = 0;
        winner->first_turn = 0;
        for (challenger& each : d_challengers)
            each.lead -= winning_lead;
        changes_of_leader++;
    }

    const auto is_ahead = [](const auto& a, const auto& b) { return a.lead > b.lead; };
    const auto is_spent = [&](const challenger& each) {
        return each.lead < hopeless || burst.tick > each.last_tick;
    };
    d_challengers.erase(
        std::remove_if(d_challengers.begin(), d_challengers.end(), is_spent),
        d_challengers.end());
    if (d_challengers.size() > most_challengers) {
        std::sort(d_challengers.begin(), d_challengers.end(), is_ahead);
        d_challengers.resize(most_challengers);
    }
    return { offer, place };
}

void follower::forget_beliefs()
{
    d_challengers.clear();
    for (track& own : leader.tracks)
        own.held = {};
}

} // namespace gr::rffi
