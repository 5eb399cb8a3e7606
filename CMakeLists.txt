# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.18)
project(gr-rffi VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include(GNUInstallDirs)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
# Otherwise GNU Radio's package looks for a Python of its own, and for Boost.Test.
set(ENABLE_PYTHON OFF CACHE BOOL "")
set(ENABLE_TESTING OFF CACHE BOOL "")
find_package(Gnuradio 3.10 REQUIRED COMPONENTS fft)
# This must be the pybind11 that GNU Radio was built with, so pip does not bring one.
find_package(pybind11 CONFIG REQUIRED)

if(SKBUILD)
    # A wheel keeps the library beside the extension module.
    set(RFFI_PYTHON_DIR gnuradio/rffi)
    set(RFFI_LIBRARY_DIR ${RFFI_PYTHON_DIR})
    set(RFFI_RPATH "$ORIGIN")
    set(RFFI_SCRIPT_DIR ${SKBUILD_SCRIPTS_DIR})
    set(RFFI_DATA_DIR ${SKBUILD_DATA_DIR}/share)
else()
    set(GR_PYTHON_DIR ${Python_SITEARCH} CACHE PATH "The folder that gets gnuradio/rffi")
    set(RFFI_PYTHON_DIR ${GR_PYTHON_DIR}/gnuradio/rffi)
    set(RFFI_LIBRARY_DIR ${CMAKE_INSTALL_LIBDIR})
    set(RFFI_RPATH ${CMAKE_INSTALL_FULL_LIBDIR})
    set(RFFI_SCRIPT_DIR ${CMAKE_INSTALL_BINDIR})
    set(RFFI_DATA_DIR ${CMAKE_INSTALL_DATADIR})
    install(DIRECTORY include/ TYPE INCLUDE)
endif()
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_subdirectory(lib)
add_subdirectory(python/rffi/bindings)

install(DIRECTORY python/rffi/ DESTINATION ${RFFI_PYTHON_DIR}
        FILES_MATCHING PATTERN "*.py" PATTERN "*.pyi" PATTERN "*.html"
        PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION ${RFFI_DATA_DIR}/gnuradio/grc/blocks)
configure_file(apps/rffi.in apps/rffi @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/apps/rffi DESTINATION ${RFFI_SCRIPT_DIR})
