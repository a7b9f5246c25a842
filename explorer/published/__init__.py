"""The public studies: their pinned downloads, their loaders and their authors' own figures."""
