"""From a fixed camera's pictures to tracks on the floor. Needs the `camera` extra."""
