/* Where the stock linker script puts a program. */
ENTRY(_start)
SECTIONS {
  . = 0x10000;
  .text : { *(.text*) }
  .data : { *(.rodata* .srodata* .data* .sdata*) }
}
