"""What a method may keep of earlier tasks' data."""
