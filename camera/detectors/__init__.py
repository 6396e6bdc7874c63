"""What finds workers and machines in one picture."""
