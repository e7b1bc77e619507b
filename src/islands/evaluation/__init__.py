"""What costly and unreliable fitness needs around it: retries, time limits, a cache and a record."""
