// Sv39 and Sv48, through satp and through matp.
#include "check.h"

enum Entry { kValid = 1, kRead = 2, kWrite = 4, kExecute = 8, kForUser = 16, kAccessed = 64, kDirty = 128 };
enum { kData = kValid | kRead | kWrite | kAccessed | kDirty, kCode = kValid | kExecute | kAccessed };
enum Paging { kSv39 = 8, kSv48 = 9 };

#define PAGE 4096
#define CODE_FRAME OPEN_MEMORY
#define DATA_FRAME (OPEN_MEMORY + PAGE)
#define OTHER_FRAME (OPEN_MEMORY + 5 * PAGE)
#define LOCKED (UINT64_C(1) << 59)

static uint64_t free_frame = OPEN_MEMORY + 16 * PAGE;
static uint64_t root;
static int levels;

static uint64_t new_table(void) { return free_frame += PAGE; }

static uint64_t start_tables(enum Paging paging) {
  levels = paging == kSv39 ? 3 : 4;
  root = new_table();
  return (uint64_t)paging << 60 | root / PAGE;
}

/// A leaf at level 0 maps 4 KiB, and each level above maps 512 times more.
static void map(uint64_t address, uint64_t frame, uint64_t flags, int leaf_level) {
  uint64_t table = root;
  for (int level = levels - 1;; --level) {
    volatile uint64_t* entry = (volatile uint64_t*)table + (address >> (12 + 9 * level) & 511);
    if (level == leaf_level) {
      *entry = frame >> 2 | flags;
      ET_WRITE_CSR(ET_CSR_CACHE_INVALIDATE, 2);
      return;
    }
    if (*entry == 0) *entry = new_table() >> 2 | kValid;
    table = *entry >> 10 << 12;
  }
}

static struct Outcome in_user_mode(const char* snippet, uint64_t address, uint64_t value) {
  return run_in_mode(address, value, 0x1000 + (snippet - snippets), kUser);
}

static void check_user_pages(enum Paging paging, uint64_t high_page) {
  ET_WRITE_CSR(satp, start_tables(paging));
  CHECK_EQUAL(in_user_mode(load_snippet, 0, 0).cause, kFetchPage);
  map(0x1000, CODE_FRAME, kCode | kForUser, 0);
  map(high_page, DATA_FRAME, kData | kForUser, 0);
  CHECK_EQUAL(in_user_mode(store_snippet, high_page + 8, paging).cause, kUserCall);
  CHECK_EQUAL(*(volatile uint64_t*)(DATA_FRAME + 8), paging);

  // An access that crosses a page is translated twice, and does nothing if its second half faults.
  *(volatile uint64_t*)(DATA_FRAME + PAGE - 8) = 0;
  const struct Outcome split = in_user_mode(store_snippet, high_page + PAGE - 4, ~UINT64_C(0));
  CHECK_EQUAL(split.cause, kStorePage);
  CHECK_EQUAL(split.value, high_page + PAGE);
  CHECK_EQUAL(*(volatile uint64_t*)(DATA_FRAME + PAGE - 8), 0);
  map(high_page + PAGE, OTHER_FRAME, kData | kForUser, 0);
  *(volatile uint64_t*)OTHER_FRAME = 0x1234;
  CHECK_EQUAL(in_user_mode(load_snippet, high_page + PAGE - 4, 0).value, UINT64_C(0x1234) << 32);

  map(high_page, DATA_FRAME, (kData & ~kDirty) | kForUser, 0);
  CHECK_EQUAL(in_user_mode(load_snippet, high_page + 8, 0).value, paging);
  CHECK_EQUAL(in_user_mode(store_snippet, high_page, 0).cause, kStorePage);
  CHECK_EQUAL(in_user_mode(atomic_snippet, high_page, 0).cause, kStorePage);
  map(high_page, DATA_FRAME, (kData & ~kAccessed) | kForUser, 0);
  CHECK_EQUAL(in_user_mode(load_snippet, high_page, 0).cause, kLoadPage);
  map(high_page, DATA_FRAME, kData, 0);
  CHECK_EQUAL(in_user_mode(load_snippet, high_page, 0).cause, kLoadPage);

  // The memory map applies to the translated address.
  map(high_page, 0x8000001000, kData | kForUser, 0);
  CHECK_EQUAL(in_user_mode(load_snippet, high_page, 0).cause, kLoadAccess);

  map(0x200000, OPEN_MEMORY, kData | kForUser, 1);
  CHECK_EQUAL(in_user_mode(load_snippet, 0x200000 + PAGE + 8, 0).value, paging);
}

static void check_machine_pages(void) {
  const uint64_t matp = start_tables(kSv48);
  map(0x8000000000, 0x8000000000, kData | kCode, 2);
  map(0x7000, OTHER_FRAME, kData, 0);
  ET_WRITE_CSR(CSR_MATP, matp | LOCKED);
  CHECK_EQUAL(*(volatile uint64_t*)0x7000, 0x1234);
  ET_WRITE_CSR(CSR_MATP, 0);
  CHECK_EQUAL(ET_READ_CSR(CSR_MATP), matp | LOCKED);
}

int main(void) {
  copy_snippets(CODE_FRAME);
  check_user_pages(kSv39, 0xFFFFFFC000100000);
  check_user_pages(kSv48, 0x123456789000);

  const uint64_t satp = ET_READ_CSR(satp);
  ET_WRITE_CSR(satp, UINT64_C(10) << 60);
  CHECK_EQUAL(ET_READ_CSR(satp), satp);
  check_machine_pages();
  return checked();
}
