// The firmware enters here with the arguments in a0, the environment in a1 and a stack.
  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  call kernel_main
  mv a1, a0
  li a0, 8  // kEtSyscallReturn
  li a2, 0  // kEtReturnNormal
  ecall
  .size _start, . - _start
