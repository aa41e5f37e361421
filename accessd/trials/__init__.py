"""Trying an engine on a folder of people: what calibrating and evaluating share."""
