/* Data starts on a page of its own, since QEMU checks every store to a page that holds code. */
ENTRY(_start)
SECTIONS {
  . = 0x80000000;
  .text : { KEEP(*(.text.start)) *(.text*) }
  .rodata : { *(.rodata* .srodata*) }
  .data : ALIGN(4096) { *(.data* .sdata*) }
  .bss : ALIGN(4096) { *(.sbss* .bss* COMMON) . = ALIGN(16) + 0x10000; stack_top = .; }
}
