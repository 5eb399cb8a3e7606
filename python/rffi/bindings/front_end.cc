// SPDX-License-Identifier: GPL-3.0-or-later
#include "as_count.h"

#include <gnuradio/rffi/front_end.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
using namespace gr::rffi;
using namespace pybind11::literals;

namespace {

front_end_settings make_settings(double sample_rate,
                                 const py::object& window_length,
                                 const py::object& hop,
                                 const py::object& max_windows,
                                 const std::string& segment,
                                 std::optional<double> finder_rate,
                                 std::optional<double> frequency,
                                 const std::optional<channel>& target)
{
    if (segment != "bursts" && segment != "continuous")
        throw std::invalid_argument("segment is '" + segment +
                                    "', but must be 'bursts' or 'continuous'");
    const auto mode =
        segment == "bursts" ? segment_mode::bursts : segment_mode::continuous;
    return front_end_settings{ sample_rate,
                               as_count("window_length", window_length),
                               as_count("hop", hop),
                               as_count("max_windows", max_windows),
                               mode,
                               frequency.value_or(NAN),
                               target,
                               finder_rate }
        .checked();
}

void begin(front_end& self,
           uint64_t first_sample,
           double sample_rate,
           double frequency,
           int32_t recording)
{
    stream_position position;
    position.sample = first_sample;
    position.frequency = frequency;
    position.sample_rate = sample_rate;
    position.recording = recording;
    self.begin(position);
}

void push(front_end& self,
          py::array_t<gr_complex, py::array::c_style | py::array::forcecast> samples)
{
    self.push(samples.data(), samples.size());
}

py::tuple pull(front_end& self)
{
    const py::ssize_t count = self.windows_ready();
    py::array_t<gr_complex> windows(
        { count, py::ssize_t(self.settings().window_length) });
    py::array_t<window_record> records(count);
    self.pull(windows.mutable_data(), records.mutable_data(), count);
    return py::make_tuple(windows, records);
}

} // namespace

void bind_front_end(py::module& m)
{
    PYBIND11_NUMPY_DTYPE(window_record,
                         sample_start,
                         sample_count,
                         time_seconds,
                         time_fraction,
                         frequency,
                         sample_rate,
                         power_db,
                         snr_db,
                         recording,
                         windows_left,
                         window_rate,
                         window_shift,
                         burst_shift,
                         bandwidth,
                         passband,
                         retuning,
                         clipping,
                         hop);
    m.attr("RECORD") = py::dtype::of<window_record>();
    m.attr("FREQUENCY_TOLERANCE") = frequency_tolerance;
    m.attr("CLIPPING_UNIT") = clipping_unit;
    m.attr("RATE_TOLERANCE") = rate_tolerance;
    m.attr("LARGEST_DECIMATION") = largest_decimation;

    py::class_<channel>(m, "Channel")
        .def(py::init<double, double, double, double>(),
             "sample_rate"_a,
             "frequency"_a,
             "band_low"_a,
             "band_high"_a)
        .def_readonly("sample_rate", &channel::sample_rate);

    py::class_<front_end_settings>(m, "Settings")
        .def(py::init(&make_settings),
             "sample_rate"_a,
             "window_length"_a,
             "hop"_a,
             "max_windows"_a,
             "segment"_a,
             "finder_rate"_a,
             "frequency"_a,
             "target"_a);

    py::class_<front_end>(m, "FrontEnd")
        .def(py::init<const front_end_settings&>(), "settings"_a)
        .def("begin",
             &begin,
             "first_sample"_a,
             "sample_rate"_a,
             "frequency"_a,
             "recording"_a)
        .def("push", &push, "samples"_a)
        .def("end", &front_end::end, "whole_file"_a)
        .def("pull", &pull)
        .def("clipped", [](const front_end& self) { return self.counts().clipped; });
}
