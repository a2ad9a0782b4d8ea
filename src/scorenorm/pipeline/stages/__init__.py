"""One function a job: read the inputs, call the library, store the result."""
