"""Everything around the one function from source to findings: settings, discovery, the cache."""
