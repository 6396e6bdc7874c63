"""The web process's half of a fix's path: parse it, store it, and wait for its verdict."""
