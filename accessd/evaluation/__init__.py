"""Trying the door's recognition without the door."""
