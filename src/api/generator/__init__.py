"""Turns the tables into headers, entry points and manual pages, a module for each."""
