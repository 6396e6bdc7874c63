"""What a supervisor sets up: hazards, areas and rules."""
