// Where the firmware's own images and stacks lie. Assembly files can include this.
// The memory protection makes the first 2 MiB of DRAM read-only code, and the next 6 MiB machine-mode data.
// CMakeLists.txt reads the _CODE and _DATA addresses from here.
#pragma once

#define BOOTROM_CODE 0x40000000
#define BOOTROM_DATA 0x404F0000
#define SERVICE_PROCESSOR_CODE 0x40400000
#define SERVICE_PROCESSOR_DATA 0x40440000
#define SERVICE_STACK_TOP 0x40500000

#define MACHINE_CODE 0x8000001000
#define MASTER_CODE 0x8000080000
#define WORKER_CODE 0x8000100000
#define WORKER_ENTRY (WORKER_CODE + 0x100)
#define MACHINE_DATA 0x8000200000
#define MASTER_DATA 0x8000280000
#define WORKER_DATA 0x8000300000
#define MASTER_STACK_TOP WORKER_DATA

// Each worker hart has an area: its stack, then its struct Worker.
#define WORKER_AREAS 0x8000400000
#define WORKER_STACK_SIZE 0x140
#define WORKER_STATE_SIZE 0x140

#define MASTER_HART 2048
