// SPDX-License-Identifier: GPL-3.0-or-later
#include "array.h"

#include <gnuradio/rffi/evidence.h>
#include <gnuradio/rffi/tracker.h>

#include <pybind11/stl.h>

namespace py = pybind11;
using namespace gr::rffi;
using namespace pybind11::literals;

namespace {

using numbers = std::vector<double>;

// The readings are (bursts, columns), with every column that a kind names.
py::array_t<tracked> hear(tracker& tracks,
                          const array<int64_t>& kinds,
                          const array<double>& values,
                          const array<double>& errors,
                          const array<double>& seconds)
{
    py::array_t<tracked> results(kinds.size());
    for (py::ssize_t n = 0; n < kinds.size(); n++)
        results.mutable_at(n) =
            tracks.hear(kinds.at(n), values.data(n, 0), errors.data(n, 0), seconds.at(n));
    return results;
}

// The readings are (bursts, traits), in the traits' units. `walks` and `days` say what
// lies before each burst, and the rest are by trait.
py::array_t<double>
log_evidences(const array<double>& values,
              const array<double>& errors,
              const array<double>& walks,
              const array<double>& days,
              const array<double>& scatters,
              const array<double>& drifts,
              const std::vector<std::array<float, scatter_sizes.size()>>& priors)
{
    py::array_t<double> sums(priors.size());
    std::vector<trait_reading> readings(walks.size());
    for (size_t t = 0; t < priors.size(); t++) {
        const double unit = scatters.at(t), drift = drifts.at(t) / unit;
        int read = 0;
        for (size_t n = 0; n < readings.size(); n++) {
            readings[n] = { values.at(n, t) / unit,
                            errors.at(n, t) / (unit * unit),
                            walks.at(n),
                            2 * days.at(n) * drift * drift };
            read += !std::isnan(readings[n].value);
        }
        sums.mutable_at(t) = log_evidence(readings.data(), readings.size(), priors[t]) -
                             std::max(read - 1, 0) * std::log(unit);
    }
    return sums;
}

} // namespace

void bind_tracker(py::module& m)
{
    PYBIND11_NUMPY_DTYPE(tracked, track, outcome, device, receiver, jump);
    m.attr("TRACKED") = py::dtype::of<tracked>();
    m.attr("MOST_TRACKS") = most_tracks;
    m.attr("REGULAR") = regular;

    m.def("log_evidences",
          &log_evidences,
          "values"_a,
          "errors"_a,
          "walks"_a,
          "days"_a,
          "scatters"_a,
          "drifts"_a,
          "priors"_a);

    py::class_<trait_model>(m, "TraitModel")
        .def(py::init<int, double, double, double, double, double, double, double>(),
             "column"_a,
             "weight"_a,
             "wander"_a,
             "relative"_a,
             "drift"_a,
             "centre"_a,
             "spread"_a,
             "contrast"_a);
    py::class_<device_model>(m, "DeviceModel")
        .def(py::init<int, double, numbers, numbers, numbers>(),
             "frame"_a,
             "limit"_a,
             "mean"_a,
             "variance"_a,
             "scatter"_a);
    py::class_<kind_model>(m, "KindModel")
        .def(py::init<std::vector<trait_model>, std::vector<device_model>, double>(),
             "traits"_a,
             "devices"_a,
             "period"_a);
    py::class_<fleet, std::shared_ptr<fleet>>(m, "Fleet")
        .def(py::init<std::vector<kind_model>, bool>(),
             "kinds"_a,
             "follows_receiver"_a = true);
    py::class_<tracker>(m, "Tracker")
        .def(py::init<std::shared_ptr<fleet>, numbers>(), "enrolled"_a, "expected"_a)
        .def(
            "enrol",
            [](tracker& tracks, std::shared_ptr<fleet> enrolled, numbers expected) {
                tracks.enrol(enrolled, expected);
            },
            "enrolled"_a,
            "expected"_a)
        .def("hear", &hear, "kinds"_a, "values"_a, "errors"_a, "seconds"_a)
        .def("tracks", &tracker::tracks);
}
