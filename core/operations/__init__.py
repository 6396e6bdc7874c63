"""The working day: contact, shifts, rides, parking and incidents."""
