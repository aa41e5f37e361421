"""HR's spreadsheet, from its bytes to what it says of each person."""
