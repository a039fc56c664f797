"""Builds one benchmark with several OpenSHMEM installations, runs it, and compares them."""
