// SPDX-License-Identifier: GPL-3.0-or-later
// Messages as Python values. pmt.to_python costs twenty times as much.

#include <pmt/pmt.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cmath>

namespace py = pybind11;

namespace {

constexpr int deepest = 8;

py::str as_text(const std::string& bytes)
{
    return py::reinterpret_steal<py::str>(
        PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "backslashreplace"));
}

py::object as_number(double value)
{
    return std::isfinite(value) ? py::object(py::float_(value)) : py::none();
}

py::object as_plain(const pmt::pmt_t& value, int depth);

py::dict as_plain_dictionary(pmt::pmt_t rest, int depth)
{
    py::dict entries;
    for (; pmt::is_pair(rest); rest = pmt::cdr(rest))
        if (const auto entry = pmt::car(rest);
            pmt::is_pair(entry) && pmt::is_symbol(pmt::car(entry)))
            entries[as_text(pmt::symbol_to_string(pmt::car(entry)))] =
                as_plain(pmt::cdr(entry), depth + 1);
    return entries;
}

py::object as_plain(const pmt::pmt_t& value, int depth)
{
    if (pmt::is_null(value) || depth > deepest)
        return py::none();
    if (pmt::is_symbol(value))
        return as_text(pmt::symbol_to_string(value));
    if (pmt::is_real(value))
        return as_number(pmt::to_double(value));
    if (pmt::is_integer(value))
        return py::int_(pmt::to_long(value));
    if (pmt::is_uint64(value))
        return py::int_(pmt::to_uint64(value));
    if (pmt::is_bool(value))
        return py::bool_(pmt::to_bool(value));
    if (pmt::is_dict(value))
        return as_plain_dictionary(value, depth);

    py::list items;
    if (pmt::is_tuple(value) || pmt::is_vector(value)) {
        const auto tuple = pmt::to_tuple(value);
        for (size_t n = 0; n < pmt::length(tuple); n++)
            items.append(as_plain(pmt::tuple_ref(tuple, n), depth + 1));
    } else if (pmt::is_u8vector(value)) {
        for (const uint8_t byte : pmt::u8vector_elements(value))
            items.append(int(byte));
    } else if (pmt::is_f32vector(value)) {
        for (const float number : pmt::f32vector_elements(value))
            items.append(as_number(number));
    } else {
        return as_text(pmt::write_string(value));
    }
    return items;
}

bool has_metadata(const pmt::pmt_t& message)
{
    return pmt::is_pair(message) && !pmt::is_dict(message) &&
           pmt::is_dict(pmt::car(message));
}

py::object as_dictionary(const pmt::pmt_t& message)
{
    if (!has_metadata(message) && !pmt::is_dict(message))
        return py::none();
    return as_plain_dictionary(has_metadata(message) ? pmt::car(message) : message, 0);
}

py::object samples_of(const pmt::pmt_t& message)
{
    if (!has_metadata(message) || !pmt::is_c32vector(pmt::cdr(message)))
        return py::none();
    size_t count = pmt::length(pmt::cdr(message));
    return py::array_t<std::complex<float>>(
        count, count ? pmt::c32vector_elements(pmt::cdr(message), count) : nullptr);
}

} // namespace

void bind_pdu_reader(py::module& m)
{
    m.def("as_dictionary",
          &as_dictionary,
          "A dictionary, or a PDU's, in the types of JSON.");
    m.def("samples_of", &samples_of, "The vector of a PDU of complex samples.");
}
