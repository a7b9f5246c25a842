"""The Datasets page: how well each score works on each dataset."""
