"""The starter study: its questions, and the build that turns their capture into the files we ship."""
