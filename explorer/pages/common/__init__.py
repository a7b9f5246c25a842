"""What every page is made from: the request, the blocks and the badges."""
