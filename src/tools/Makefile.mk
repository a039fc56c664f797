# Build rules of src/tools.
