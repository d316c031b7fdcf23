"""What a C or C++ build needs: a header that launches plans, a dependency file, and CMake."""
