"""Read a scan, check it, align it and normalise it. No PyTorch."""
