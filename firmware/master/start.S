#include "firmware/common/layout.h"

  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  li sp, MASTER_STACK_TOP
  tail main
  .size _start, . - _start
