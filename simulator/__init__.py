"""Seeded sites with workers, machines and GPS error. It reaches a server over HTTP only."""
