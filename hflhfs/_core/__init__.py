"""What several methods share. Nothing here is public."""
