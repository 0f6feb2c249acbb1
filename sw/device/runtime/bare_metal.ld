/* A bare-metal program starts at the minions' reset address. One stack for each hart id follows its data. */
ENTRY(_start)
EXTERN(_start)
SECTIONS {
  . = 0x8000001000;
  .text : { KEEP(*(.text.start)) *(.text*) }
  .rodata : ALIGN(64) { *(.rodata* .srodata*) }
  .data : ALIGN(4096) { *(.data* .sdata*) }
  .bss : ALIGN(64) { *(.sbss* .bss* COMMON) }
  et_stacks = ALIGN(64);
  /DISCARD/ : { *(.riscv.attributes .comment .eh_frame* .note*) }
}
