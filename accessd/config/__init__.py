"""The YAML file as frozen, validated settings."""
