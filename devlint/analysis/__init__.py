"""What code means: names, terms, devices, flow and the project."""
