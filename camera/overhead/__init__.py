"""AutoRisk's detector, for a camera that looks straight down, and its training."""
