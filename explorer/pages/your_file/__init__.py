"""The page on which a visitor opens a file of their own."""
