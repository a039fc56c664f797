/* A kernel maps all of the page in which .bss ends. The emulator stops at the next 4 KiB, whatever
   the page size, and the globals could then not be moved to shared memory. */
SECTIONS { .padding (NOLOAD) : ALIGN(64K) { . += 64K; } } INSERT AFTER .bss;
