# Build rules of src/api.
