/* Every image: code at code_base and data at data_base, which the build defines. */
ENTRY(_start)
EXTERN(_start)
SECTIONS {
  . = code_base;
  .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) . = ALIGN(8); }
  . = data_base;
  .data : { *(.data* .sdata*) . = ALIGN(8); }
  .bss : { KEEP(*(.bss.rendezvous)) *(.sbss* .bss* COMMON) . = ALIGN(8); }
  /DISCARD/ : { *(.riscv.attributes .comment .eh_frame* .note*) }
}
