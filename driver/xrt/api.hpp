// XRT's headers. cmake/find_xrt.cmake puts `experimental` on the path wherever a release keeps it.
#pragma once

#include <experimental/xrt_ip.h>
#include <experimental/xrt_system.h>
#include <experimental/xrt_xclbin.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
