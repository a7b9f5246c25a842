"""The public functions. They check their input, and leave the work to the other packages."""
