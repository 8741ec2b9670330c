"""Find the scans, labels and people in a download, and prepare them."""
