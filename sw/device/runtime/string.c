// The four functions that GCC may call even in freestanding code.
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias)) Word;

void* memcpy(void* destination, const void* source, size_t size) {
  char* to = destination;
  const char* from = source;
  size_t i = 0;
  if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) == 0) {
    for (; i + sizeof(Word) <= size; i += sizeof(Word)) *(Word*)(to + i) = *(const Word*)(from + i);
  }
  for (; i < size; ++i) to[i] = from[i];
  return destination;
}

void* memmove(void* destination, const void* source, size_t size) {
  if ((uintptr_t)destination < (uintptr_t)source) return memcpy(destination, source, size);
  while (size-- > 0) ((char*)destination)[size] = ((const char*)source)[size];
  return destination;
}

void* memset(void* destination, int value, size_t size) {
  char* to = destination;
  size_t i = 0;
  if ((uintptr_t)to % sizeof(Word) == 0) {
    for (; i + sizeof(Word) <= size; i += sizeof(Word)) *(Word*)(to + i) = (uint8_t)value * 0x0101010101010101U;
  }
  for (; i < size; ++i) to[i] = (char)value;
  return destination;
}

int memcmp(const void* left, const void* right, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const int difference = ((const uint8_t*)left)[i] - ((const uint8_t*)right)[i];
    if (difference != 0) return difference;
  }
  return 0;
}
