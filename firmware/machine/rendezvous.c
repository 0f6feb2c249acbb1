#include "firmware/common/rendezvous.h"

/// The linker script puts this at MACHINE_DATA.
struct Rendezvous rendezvous;
