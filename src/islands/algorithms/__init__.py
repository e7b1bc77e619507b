"""What an island runs."""
