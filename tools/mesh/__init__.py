"""The parts of `make_mesh`."""
