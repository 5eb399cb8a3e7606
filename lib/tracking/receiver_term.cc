// SPDX-License-Identifier: GPL-3.0-or-later
#include "receiver_term.h"

#include "../lanes.h"
#include "likeness.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace gr::rffi {

namespace {

constexpr double reach_ppm = 110;
constexpr double finest_step = 0.01, coarsest_step = 0.1;
constexpr size_t most_voters = 48, quantiles = 20;
// That the receiver stepped between the last bursts of two tracks.
constexpr float step_chance = 1e-3;
constexpr float illusion_chance = 0.1;
// Usually all enrolled devices are on the air. So the odds of a device, over a stranger,
// are taken to grow as the unclaimed ones run out: devices / (devices - taken), with
// these two to keep the last of them finite.
constexpr float usually_heard = 1.3, fewest_left = 0.1;

struct prior {
    double still;  //!< it is where it was, as with a good reference
    double near;   //!< within about 1 ppm, as a TCXO on another day
    double warmed; //!< within about 5 ppm, as a plain crystal
    double other;  //!< anywhere
};
constexpr prior of_the_same{ 0.8, 0.06, 0.09, 0.05 }, of_another{ 0, 0.2, 0.3, 0.5 };

struct grid {
    double centre, step;
    int half; //!< cells on each side of the centre

    size_t size() const { return 2 * half + 1; }
    double at(int cell) const { return centre + (cell - half) * step; }
    int cell(double value) const { return std::lround((value - centre) / step) + half; }
};

struct voter {
    const track* own;
    const kind_model* kind;
    std::vector<likeness> devices;
};

//! Visit the cells within four deviations of a mean.
template <typename Visit>
void near(const grid& cells, double mean, double variance, Visit visit)
{
    const double reach = 4 * std::sqrt(variance);
    const int last = std::min<int>(cells.cell(mean + reach), cells.size() - 1);
    for (int cell = std::max(cells.cell(mean - reach), 0); cell <= last; cell++)
        visit(cell);
}

std::vector<float> prior_on(const grid& cells, const prior& shares)
{
    std::vector<float> masses(cells.size(), shares.other / cells.size());
    masses[cells.half] += shares.still;
    for (const auto& [share, ppm] :
         { std::pair(shares.near, 1.0), { shares.warmed, 5.0 } }) {
        const double width = ppm / cells.step, peak = share / width / std::sqrt(2 * M_PI);
        near(cells, cells.centre, square(ppm), [&](int cell) {
            masses[cell] += peak * std::exp(-square((cell - cells.half) / width) / 2);
        });
    }
    return masses;
}

/*!
 * The density of the voter's carrier in each cell: as a stranger's, or as any device's.
 * \p taken has how many of its kind's devices the earlier voters are there. It can only
 * be one of the others, so a term that accounts for nearly all devices stands out.
 */
ALSO_FOR_AVX2 void vote(const voter& one,
                        const grid& cells,
                        std::vector<float>& taken,
                        std::vector<float>& votes)
{
    const kind_model& kind = *one.kind;
    std::fill(votes.begin(), votes.end(), 0);
    const int turns = 2 * reach_ppm / kind.period;
    for (const likeness& device : one.devices) {
        const double nearest =
            cells.centre + wrapped(device.gap - cells.centre, kind.period);
        for (int turn = -turns; turn <= turns; turn++)
            near(cells, nearest + turn * kind.period, device.variance, [&](int cell) {
                votes[cell] += device.drifted(cells.at(cell));
            });
    }
    const float first = one.own->mean[0] - kind.traits[0].centre - cells.at(0);
    const float step = cells.step, devices = kind.devices.size();
    const int count = votes.size();
    const float all = std::max(devices - usually_heard, fewest_left);
#pragma omp simd
    for (int cell = 0; cell < count; cell++) {
        const float left = devices - usually_heard - taken[cell];
        const float as_device =
            votes[cell] * all / (left > fewest_left ? left : fewest_left);
        votes[cell] = as_device + stranger_density(first - cell * step, kind);
        taken[cell] += as_device / votes[cell];
    }
}

//! One step of a hidden Markov model, whose state stays or is drawn afresh.
ALSO_FOR_AVX2 void weigh(std::vector<float>& masses,
                         const std::vector<float>& prior,
                         const std::vector<float>& votes)
{
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t cell = 0; cell < masses.size(); cell++) {
        masses[cell] = (masses[cell] + step_chance * prior[cell]) * votes[cell];
        total += masses[cell];
    }
    const float scale = 1 / total;
#pragma omp simd
    for (size_t cell = 0; cell < masses.size(); cell++)
        masses[cell] *= scale;
}

std::vector<receiver_term::point> quantiles_of(const std::vector<float>& masses,
                                               const grid& cells)
{
    std::vector<receiver_term::point> points;
    double sum = 0;
    size_t taken = 0;
    for (size_t cell = 0; cell < masses.size(); cell++) {
        sum += masses[cell];
        const size_t due = std::min<size_t>(sum * quantiles + 0.5, quantiles);
        if (due > taken)
            points.push_back({ cells.at(cell), double(due - taken) / quantiles });
        taken = due;
    }
    return points;
}

//! The point with the most weight within \p reach of it, and that weight.
receiver_term::point densest(const std::vector<receiver_term::point>& points,
                             double reach)
{
    receiver_term::point best{ 0, 0 };
    for (const auto& centre : points) {
        double weight = 0, sum = 0;
        for (const auto& other : points)
            if (std::abs(other.value - centre.value) <= reach) {
                weight += other.weight;
                sum += other.weight * other.value;
            }
        if (weight > best.weight)
            best = { sum / weight, weight };
    }
    return best;
}

//! How many devices have a track that fits them at this term, one track to a device.
size_t witnesses(const std::vector<voter>& voters, double value)
{
    std::set<std::pair<size_t, int>> heard;
    for (const voter& one : voters) {
        const auto best = std::max_element(
            one.devices.begin(), one.devices.end(), [&](const auto& a, const auto& b) {
                return a.drifted(value) < b.drifted(value);
            });
        if (best != one.devices.end() && best->fits(value))
            heard.emplace(one.own->kind, best->device);
    }
    return heard.size();
}

//! The firmest of the tracks, in the order in which they were last heard.
std::vector<voter> voters_of(std::vector<const track*>& tracks,
                             const std::vector<track>& all,
                             const fleet& enrolled,
                             int frame)
{
    const auto worth = [](const track* own) {
        constexpr uint64_t ticks_a_burst = 256, most_bursts = 8;
        return own->last + ticks_a_burst * std::min(own->count, most_bursts);
    };
    const auto end = tracks.begin() + std::min(tracks.size(), most_voters);
    std::partial_sort(tracks.begin(), end, tracks.end(), [&](auto a, auto b) {
        return worth(a) > worth(b);
    });
    std::sort(tracks.begin(), end, [](auto a, auto b) { return a->last < b->last; });

    std::vector<voter> voters;
    for (auto own = tracks.begin(); own != end; ++own) {
        const kind_model& kind = enrolled.kinds[(*own)->kind];
        const auto is_in_frame = [&](const auto& device) {
            return device.frame == frame;
        };
        if (std::none_of(kind.devices.begin(), kind.devices.end(), is_in_frame))
            continue;
        voters.push_back({ *own, &kind, {} });
        for (const likeness& each : likenesses(**own, all, kind))
            if (is_in_frame(kind.devices[each.device]))
                voters.back().devices.push_back(each);
    }
    return voters;
}

} // namespace

receiver_term receiver_term::plus(double step) const
{
    receiver_term moved = *this;
    moved.trusted += step;
    for (point& each : moved.posterior)
        each.value += step;
    return moved;
}

receiver_term find_receiver_term(std::vector<const track*> tracks,
                                 const std::vector<track>& all,
                                 const fleet& enrolled,
                                 int frame,
                                 double expected,
                                 double moved)
{
    const std::vector<voter> voters = voters_of(tracks, all, enrolled, frame);
    double narrowest = square(reach_ppm); // of the variances
    for (const voter& one : voters)
        for (const likeness& device : one.devices)
            narrowest = std::min(narrowest, device.variance);
    const double step = std::clamp(std::sqrt(narrowest) / 2, finest_step, coarsest_step);
    const bool is_another = std::isnan(expected);
    const grid cells{ (is_another ? 0 : expected) + moved, step, int(reach_ppm / step) };

    std::vector<float> prior = prior_on(cells, is_another ? of_another : of_the_same);
    // Passers-by can line up by chance, so the move that was seen may be an illusion.
    const bool may_be_unmoved = !is_another && std::abs(moved) < reach_ppm - step;
    const int unmoved = may_be_unmoved ? cells.cell(expected) : cells.half;
    const float illusory = illusion_chance * prior[cells.half];
    prior[cells.half] -= illusory;
    prior[unmoved] += illusory;
    std::vector<float> masses = prior, votes(cells.size());
    std::map<size_t, std::vector<float>> taken; // by kind
    for (const voter& one : voters) {
        vote(one,
             cells,
             taken.try_emplace(one.own->kind, cells.size()).first->second,
             votes);
        weigh(masses, prior, votes);
    }

    receiver_term term{ quantiles_of(masses, cells), expected + moved, false };
    // Terms that no voter can tell apart are one, and the smallest of them is given.
    const auto has_period = [&](const voter& one) {
        return one.kind->period == voters[0].kind->period;
    };
    if (!voters.empty() && std::all_of(voters.begin(), voters.end(), has_period))
        for (auto& each : term.posterior)
            each.value =
                cells.centre + wrapped(each.value - cells.centre, voters[0].kind->period);
    const auto [value, weight] = densest(term.posterior, 2 * std::sqrt(narrowest));
    if (!is_another && masses[cells.half] > 0.5)
        term.is_confirmed = witnesses(voters, term.trusted) >= 2;
    else if (!is_another && masses[unmoved] > 0.5)
        term = { term.posterior, expected, witnesses(voters, expected) >= 2 };
    else if (weight > 0.5 && witnesses(voters, value) >= 2)
        term = { term.posterior, value, true };
    return term;
}

} // namespace gr::rffi
