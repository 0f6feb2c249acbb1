/* A kernel is one loadable segment at file offset 0x1000, as the vendor's loader expects. The host moves it and
 * patches only R_RISCV_64 words, so the code is PC-relative and the relocations stay in the file. */
ENTRY(_start)
EXTERN(_start)
PHDRS { image PT_LOAD FLAGS(7); }
SECTIONS {
  . = 0x8005801000;
  .text : { KEEP(*(.text.start)) *(.text*) } :image
  .rodata : ALIGN(64) { *(.rodata* .srodata*) }
  .data : ALIGN(64) { *(.data* .sdata*) }
  .bss : ALIGN(64) { *(.sbss* .bss* COMMON) }
  /DISCARD/ : { *(.riscv.attributes .comment .eh_frame* .note*) }
}
