// One line for each policy.
#pragma once

#include "hls/ftl/policies/base.hpp"
#include "hls/ftl/policies/gtr.hpp"
#include "hls/ftl/policies/nogc.hpp"
#include "hls/ftl/policies/omni.hpp"
#include "hls/ftl/policies/omni_nogc.hpp"
#include "hls/ftl/policies/pb.hpp"
#include "hls/ftl/policies/pb_nogc.hpp"
#include "hls/ftl/policies/preempt.hpp"
#include "hls/ftl/policies/rgc.hpp"
#include "hls/ftl/policies/suspend.hpp"
#include "hls/ftl/policies/ttflash.hpp"
