"""One module a problem: its data, its fitness and its best set-up."""
