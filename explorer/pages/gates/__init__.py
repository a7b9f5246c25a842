"""The Gates page: the campaign's preregistered tests, and transfer between datasets."""
