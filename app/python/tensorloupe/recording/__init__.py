"""What `tensorloupe capture` runs inside the user's Python."""
