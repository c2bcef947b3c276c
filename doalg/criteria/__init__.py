"""What a graph answers by itself: paths, separators, adjustment, front doors, instruments and implications."""
