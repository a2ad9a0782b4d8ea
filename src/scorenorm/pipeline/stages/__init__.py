"""One function per job: read the inputs, call the library, store the result."""
