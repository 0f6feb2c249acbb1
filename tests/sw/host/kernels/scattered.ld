/* Three segments at low addresses, with gaps that the file does not have. */
ENTRY(_start)
EXTERN(_start)
PHDRS { code PT_LOAD; constants PT_LOAD; variables PT_LOAD; }
SECTIONS {
  . = 0x10040;
  .text : { *(.text*) } :code
  . = 0x58000;
  .rodata : { *(.rodata* .srodata*) } :constants
  . = 0x93010;
  .data : { *(.data* .sdata*) } :variables
  .got : { *(.got*) }
  .bss : { *(.sbss* .bss* COMMON) }
}
fixed_address = 0x7654320;
