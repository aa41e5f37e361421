"""Cameras and pins."""
