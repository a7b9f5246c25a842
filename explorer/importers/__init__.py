"""Files and downloads, turned into studies: one module for each source."""
