/* These executables end on a panic before it unwinds, so the tables for unwinding are a seventh of the file for
   nothing. `panic = "abort"` would do the same, but Cargo cannot set it for single executables. */
SECTIONS { /DISCARD/ : { *(EXCLUDE_FILE(*crt*.o) .eh_frame) *(.gcc_except_table .gcc_except_table.*) } } INSERT AFTER .text;
