// Hart 0 reports what it reaches through each kind of pointer that a loader must move, or must leave alone.
#include "et/kernel.h"

extern char fixed_address[];
extern char absent[] __attribute__((weak));

uint64_t table[] = {11, 22, 33};
volatile uint64_t zeroed[4096];
volatile char aligned[8] __attribute__((aligned(4096)));

static uint64_t seven(void) { return 7; }

uint64_t* volatile into_table = &table[2];
uint64_t (*volatile function)(void) = seven;
const char* volatile text = "kernel";
char* volatile to_fixed = fixed_address;
char* volatile to_absent = absent;
volatile char* volatile to_aligned = aligned;

int64_t kernel_main(const void* arguments, const struct EtEnvironment* environment) {
  (void)environment;
  if (et_hart() != 0) return 0;
  uint64_t* out = *(uint64_t* const*)arguments;
  out[0] = *into_table;
  out[1] = function();
  out[2] = text[1];
  out[3] = (uint64_t)to_fixed;
  out[4] = (uint64_t)to_absent;
  out[5] = (uint64_t)to_aligned % 4096;
  out[6] = zeroed[4095]++;
  out[7] = table[1];
  return 0;
}
