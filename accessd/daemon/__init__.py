"""The two processes behind `accessd run`."""
