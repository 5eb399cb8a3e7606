// SPDX-License-Identifier: GPL-3.0-or-later
#include "follower.h"
#include "naming.h"
#include "scatter_test.h"

#include <algorithm>
#include <stdexcept>

namespace gr::rffi {

namespace {

// A belief lasts until its track has grown by this share, or by this many bursts.
constexpr uint64_t growth_share = 4, longest_belief = 32;
// The same for the receiver's term, and all bursts.
constexpr uint64_t review_share = 16, longest_review = 2048;

bool uses_carrier(const kind_model& kind) { return kind.traits[0].weight > 0.5; }

} // namespace

struct tracker::state {
    std::shared_ptr<const fleet> enrolled;
    std::vector<double> expected;
    follower tracks;
    std::vector<scatter_test> scattered;
    uint64_t tick = 0;
    double seconds = 0, last_stamp = NAN;

    std::vector<receiver_term> terms; //!< as at the last review, less the move until then
    uint64_t reviews = 0, reviewed_at = 0, reviewed_leader = 0;
    double reviewed_seconds = 0;
    ration early_reviews{ 128, 1024 };

    sighting sight(size_t kind, const double* values, const double* errors, double stamp);
    bool is_review_due(const sighting& burst, const track& own);
    void review();
    const tracked& belief_in(track& own);
};

sighting tracker::state::sight(size_t kind,
                               const double* values,
                               const double* errors,
                               double stamp)
{
    // Files may come in any order, and may each begin at 0.
    if (const double pause = std::abs(stamp - last_stamp); std::isfinite(pause))
        seconds += pause;
    last_stamp = stamp;

    const kind_model& model = enrolled->kinds.at(kind);
    sighting burst{ kind, {}, {}, ++tick, seconds };
    for (size_t t = 0; t < model.traits.size(); t++) {
        const trait_model& trait = model.traits[t];
        const double value = values[trait.column];
        burst.scatter[t] =
            square(trait.wander) + square(trait.relative * value) + errors[trait.column];
        const bool is_read = std::isfinite(value) && std::isnormal(burst.scatter[t]);
        burst.value[t] = is_read && (t > 0 || uses_carrier(model)) ? value : NAN;
    }
    return burst;
}

bool tracker::state::is_review_due(const sighting& burst, const track& own)
{
    if (terms.empty() ||
        tick - reviewed_at > std::min(tick / review_share, longest_review))
        return true;
    const bool is_news = own.count <= 2 || tracks.changes_of_leader != reviewed_leader ||
                         seconds > reviewed_seconds + 1;
    return is_news && !enrolled->kinds[own.kind].devices.empty() &&
           !scattered[own.kind].is_raised && early_reviews.take(burst);
}

void tracker::state::review()
{
    const track_filter& leader = tracks.leader;
    std::vector<const track*> voters;
    for (const track& own : leader.tracks)
        if (!std::isnan(own.mean[0]) && !scattered[own.kind].is_raised &&
            !enrolled->kinds[own.kind].devices.empty())
            voters.push_back(&own);
    terms.clear();
    for (size_t frame = 0; frame < expected.size(); frame++)
        terms.push_back(
            find_receiver_term(
                voters, leader.tracks, *enrolled, frame, expected[frame], leader.moved)
                .plus(-leader.moved));
    reviews++;
    reviewed_at = tick;
    reviewed_seconds = seconds;
    reviewed_leader = tracks.changes_of_leader;
}

// Its `receiver` is without the move within the run, which changes with every burst.
const tracked& tracker::state::belief_in(track& own)
{
    belief& held = own.held;
    const uint64_t lasts = std::min(held.count / growth_share, longest_belief);
    if (held.review == reviews && own.count <= held.count + lasts)
        return held.result;
    const track_filter& leader = tracks.leader;
    const kind_model& kind = enrolled->kinds[own.kind];
    if (std::isnan(own.mean[0]) || scattered[own.kind].is_raised) {
        name_without_carrier(own, leader.tracks, kind, !uses_carrier(kind));
        held.result.receiver = terms[0].trusted;
    } else {
        std::vector<receiver_term> now;
        for (const receiver_term& term : terms)
            now.push_back(term.plus(leader.moved));
        name_track(own, leader.tracks, *enrolled, now, leader.moved);
        held.result.receiver -= leader.moved;
    }
    held.count = own.count;
    held.review = reviews;
    return held.result;
}

tracker::tracker(std::shared_ptr<const fleet> enrolled, std::vector<double> expected)
    : d_state(std::make_unique<state>())
{
    enrol(std::move(enrolled), std::move(expected));
}

tracker::~tracker() = default;

void tracker::enrol(std::shared_ptr<const fleet> enrolled, std::vector<double> expected)
{
    if (expected.empty() || enrolled->kinds.size() < d_state->scattered.size())
        throw std::invalid_argument("a tracker needs a frame, and all of its kinds");
    for (const kind_model& kind : enrolled->kinds) {
        const size_t count = kind.traits.size();
        if (count < 1 || count > most_traits || !(kind.period > 0))
            throw std::invalid_argument("a kind has no carrier, or too many traits");
        for (const device_model& device : kind.devices)
            if (size_t(device.frame) >= expected.size() || device.mean.size() != count ||
                device.variance.size() != count || device.scatter.size() != count)
                throw std::invalid_argument("a device does not fit its kind");
    }
    d_state->scattered.resize(enrolled->kinds.size());
    d_state->enrolled = std::move(enrolled);
    d_state->expected = std::move(expected);
    d_state->terms.clear();
    d_state->tracks.forget_beliefs();
}

tracked
tracker::hear(size_t kind, const double* values, const double* errors, double seconds)
{
    state& now = *d_state;
    const sighting burst = now.sight(kind, values, errors, seconds);
    const kind_model& model = now.enrolled->kinds[kind];
    const uint64_t leaders_before = now.tracks.changes_of_leader;
    const auto [offer, place] =
        now.tracks.hear(burst, model, now.enrolled->follows_receiver);
    track_filter& leader = now.tracks.leader;
    // Carriers that seemed scattered may have been running with the receiver.
    if (now.tracks.changes_of_leader != leaders_before)
        for (scatter_test& each : now.scattered)
            each.reopen();
    if (now.is_review_due(burst, leader.tracks[place]))
        now.review();

    tracked result = now.belief_in(leader.tracks[place]);
    if (offer.runner_up && offer.share < sure) {
        const tracked& other = now.belief_in(leader.tracks[*offer.runner_up]);
        if (result.outcome == attribution::named &&
            other.outcome != attribution::adrift &&
            (other.outcome == attribution::stranger || other.device != result.device))
            result.outcome = attribution::ambiguous;
    }
    result.receiver += leader.moved;

    // A stranger's stray bursts keep its number.
    track& own = leader.tracks[place];
    if (!offer.place && offer.nearest && offer.nearest != place) {
        const tracked& other = leader.tracks[*offer.nearest].held.result;
        own.beside = other.outcome == attribution::stranger ? other.track : 0;
    }
    if (own.beside && own.count < regular)
        result.track = own.beside;

    scatter_test& scattered = now.scattered[kind];
    const bool was_raised = scattered.is_raised;
    if (was_raised && result.outcome == attribution::named) {
        result.receiver = std::isnan(result.receiver) ? 0 : result.receiver;
        result.jump =
            burst.value[0] - model.devices[result.device].mean[0] - result.receiver;
    }
    if (uses_carrier(model) && !model.devices.empty())
        scattered.hear(
            offer, result.outcome == attribution::named, own, leader.tracks, model);
    if (scattered.is_raised != was_raised)
        now.terms.clear();
    return result;
}

std::vector<uint64_t> tracker::tracks() const
{
    std::vector<uint64_t> names;
    for (const track& own : d_state->tracks.leader.tracks)
        names.push_back(own.name);
    return names;
}

} // namespace gr::rffi
