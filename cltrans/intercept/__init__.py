"""A way into any OpenCL program: a layer in its process, and a server beside it."""
