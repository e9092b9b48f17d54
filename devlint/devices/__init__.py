"""Where values are, which devices a program offers, and which GPU is current."""
