// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/api.h>

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace gr::rffi {

/*
 * Trait 0 of every kind is the carrier, in ppm of the radio frequency. The others keep
 * their own units. A trait that was not read is NaN.
 */
inline constexpr size_t most_traits = 13, most_tracks = 1024;
//! Until it has been heard this often, a track may be a stray burst of another.
inline constexpr uint64_t regular = 3;
using by_trait = std::array<double, most_traits>;

//! What is expected of one trait, in any transmitter of a kind. All widths are
//! deviations.
struct trait_model {
    int column;      //!< in a row of readings
    double weight;   //!< from 0 to 1, a power on its likelihood
    double wander;   //!< from burst to burst, without the measuring error
    double relative; //!< more wander, as a share of the value
    double drift;    //!< from one day to the next
    double centre;   //!< of the kind's transmitters
    double spread;   //!< between them
    double contrast; //!< that spread, over the scatter of one transmitter's bursts
};

struct device_model {
    int frame;    //!< shared by devices whose carriers are in one receiver's terms
    double limit; //!< of its weighted distance
    std::vector<double> mean;
    std::vector<double> variance; //!< on another day, without the measuring error
    std::vector<double> scatter;  //!< the variance of its bursts within a run
};

struct kind_model {
    std::vector<trait_model> traits;
    std::vector<device_model> devices;
    double period; //!< carriers this far apart look alike
};

//! All that is enrolled. Signals of no enrolled kind have kinds with no devices.
struct fleet {
    std::vector<kind_model> kinds;
    //! Without it, the receiver is taken to stand still within a run.
    bool follows_receiver = true;
};

enum class attribution : int32_t {
    named,
    stranger,
    ambiguous, //!< it fits a device, but may well be another, or a stranger
    adrift,    //!< it may be a device, if that or the receiver has moved
};

//! What the tracks say of one burst.
struct tracked {
    uint64_t track; //!< never reused
    attribution outcome;
    int32_t device;  //!< the likeliest of its kind's devices, or -1
    double receiver; //!< how far the receiver moves carriers, or NaN if that is not known
    double jump;     //!< how far the device's own carrier is taken to have jumped
};

/*!
 * \brief Follows the transmitters of one run, and the receiver that hears them.
 *
 * A carrier is heard at its device's enrolled offset, plus the device's own drift, plus
 * one term for the receiver. Each burst depends on the one before, so this is not Python.
 * Time and memory for a burst are bounded. docs/tracking.md has the method.
 */
class RFFI_API tracker
{
public:
    //! \p expected has the receiver's term for each frame, or NaN for another receiver.
    tracker(std::shared_ptr<const fleet> enrolled, std::vector<double> expected);
    ~tracker();

    //! The tracks stay, so each kind must keep its place and its traits.
    void enrol(std::shared_ptr<const fleet> enrolled, std::vector<double> expected);

    //! \p values and \p errors are rows of readings, and of their variances.
    tracked hear(size_t kind, const double* values, const double* errors, double seconds);

    //! The tracks that a later burst may still join.
    std::vector<uint64_t> tracks() const;

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::rffi
