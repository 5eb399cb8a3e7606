// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/burst_windower.h>

#include <pybind11/pybind11.h>

namespace py = pybind11;
using namespace gr::rffi;

void bind_burst_windower(py::module& m)
{
    m.attr("FILE_START_KEY") = file_start_key;
    m.attr("FILE_END_KEY") = file_end_key;

    py::class_<burst_windower, gr::block, gr::basic_block, burst_windower::sptr>(
        m, "burst_windower")
        .def(py::init(&burst_windower::make), py::arg("settings"), py::arg("live"))
        .def("health_message", &burst_windower::health);
}
