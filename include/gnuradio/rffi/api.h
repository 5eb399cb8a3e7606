// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_rffi_EXPORTS
#define RFFI_API __GR_ATTR_EXPORT
#else
#define RFFI_API __GR_ATTR_IMPORT
#endif
