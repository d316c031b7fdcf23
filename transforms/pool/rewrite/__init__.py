"""Writing the pooled copy of a kernel and of its helpers."""
