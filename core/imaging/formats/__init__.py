"""One reader for each kind of file. Kinds are told by content, since names are often missing or wrong."""
