// Entry of the service processor's two images.
#include "firmware/common/layout.h"

  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  li sp, SERVICE_STACK_TOP
  call main
  csrw mie, zero
1:
  wfi
  j 1b
  .size _start, . - _start
