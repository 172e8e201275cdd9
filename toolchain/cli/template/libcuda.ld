/* An empty linker script: cust asks for -lcuda, and warpsmith defines every function itself. */
