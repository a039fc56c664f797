# Build rules of oshrun.
