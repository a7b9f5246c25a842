"""Where traces come from, and the one table that holds them."""
