// While one lives, a signal that would end the process waits, whichever thread it comes to. Signals
// that the program handles or ignores are left alone.
#pragma once

namespace omniflash {

class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  // The last one to go delivers the signal.
  ~DeferredSignals();
};

}  // namespace omniflash
