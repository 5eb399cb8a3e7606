// SPDX-License-Identifier: GPL-3.0-or-later
#include "array.h"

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

} // namespace

void bind_tracker(py::module& m)
{
    PYBIND11_NUMPY_DTYPE(tracked, track, outcome, device, receiver, jump);
    m.attr("TRACKED") = py::dtype::of<tracked>();
    m.attr("MOST_TRACKS") = most_tracks;
    m.attr("REGULAR") = regular;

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
        .def(py::init<std::vector<kind_model>>(), "kinds"_a);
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
