"""The tracker apps that people already have: what each sends, and what it must hear back."""
