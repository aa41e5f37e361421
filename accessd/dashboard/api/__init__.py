"""The JSON API. The pages read through these functions, and their forms are sent to them."""
