"""From a run to conclusions: tables, plots, comparisons and reports. It never imports what a file names."""
