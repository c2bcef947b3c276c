"""Tables: from files and frames to columns and counts."""
